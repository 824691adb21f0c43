"""What it costs to embed a memory of 60 KB, and then each change to it.

python -m benchmarks.embedding
"""

import statistics
import time

from benchmarks import notes
from benchmarks.installation import temporary_installation

CHARS, CHANGES = 60_000, 10


def cpu_seconds_to_embed() -> float:
    from onmyradar.search import meaning

    started = time.process_time()
    assert meaning.embed_pending() == 1
    return time.process_time() - started


def main() -> None:
    with temporary_installation() as (owner, agent):
        from onmyradar.memories import writing
        from onmyradar.search import embedding_model

        if embedding_model.needs_fetching():
            embedding_model.fetch()
        writing.create(owner.actor, agent, **notes.note(0))
        cpu_seconds_to_embed()  # Loads the model.
        note = notes.note(1, CHARS)
        memory = writing.create(owner.actor, agent, **note)
        create = cpu_seconds_to_embed()
        appends, insertions = [], []
        for number in range(CHANGES):
            memory = writing.append(
                owner.actor, agent, name=memory.name, body=f"Step {number} worked."
            )
            appends.append(cpu_seconds_to_embed())
            at = memory.body.index(" ", number * CHARS // CHANGES)
            body = f"{memory.body[:at]} and a few more words{memory.body[at:]}"
            writing.update(owner.actor, agent, name=memory.name, base=memory.revision, body=body)
            insertions.append(cpu_seconds_to_embed())
        print("| CPU s | Create | Append | Words put in the middle |\n|---|---|---|---|")
        for label, summary in (("Median", statistics.median), ("Most", max)):
            print(
                f"| {label} | {create:.2f} | {summary(appends):.2f} | {summary(insertions):.2f} |"
            )


if __name__ == "__main__":
    main()
