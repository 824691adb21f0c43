"""Says where today's interface would break a program that was written against a recorded one."""

from tests.interface import record

# A migration has moved the rows of these tables into another. The tests of stored formats follow
# them there.
MIGRATED = {"transfer_treeorigin", "memories_recalls", "memories_arrivals"}
# This one only noted which sessions had read a text again, and held nothing of a person's.
MIGRATED |= {"agents_reread"}
# This one only listed the words of the search index, which is derived from the documents.
MIGRATED |= {"search_lexicon"}


def breaks_in(title, recorded):
    return section_breaks(recorded, record.SECTIONS[title]())


def section_breaks(recorded, today):
    found = [f"{key} is gone" for key in recorded if key not in today and key not in MIGRATED]
    for key, facts in today.items():
        if recorded.get(key) and not _takes_the_same_input(recorded[key], facts):
            found.append(f"{key} was `{recorded[key]}` and is `{facts}`")
        elif (
            key not in recorded
            and "required" in facts.split()
            and key.rpartition(" ")[0] in recorded
        ):
            found.append(f"{key} is new and required")
    return found


def _takes_the_same_input(old, new):
    old_shape, old_need, *old_choices = old.replace("|", " ").split()
    new_shape, new_need, *new_choices = new.replace("|", " ").split()
    has_fewer_choices = new_choices and not (old_choices and set(old_choices) <= set(new_choices))
    return old_shape == new_shape and new_need in (old_need, "optional") and not has_fewer_choices
