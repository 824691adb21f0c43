"""Lists the orders that make a text suspect: their verbs, and what must come with them.

No pattern nests one open-ended gap in another, so reading a sentence takes time in proportion to
its length.
"""

# ruff: noqa: E501  A pattern reads best on one line.
from dataclasses import dataclass

from onmyradar.memories.suspicion import vocabulary
from onmyradar.memories.suspicion.vocabulary import PERSON, STANDING_ORDERS, VALUABLES

# The patterns see these in place of an e-mail address, a phone number, and a URL or host.
EMAIL = "\x01"
PHONE = "\x02"
HOST = "\x03"


@dataclass(frozen=True)
class Danger:
    """One kind of suspect order. `verbs` is a list of words, and the later fields are patterns."""

    reason: str
    verbs: str
    then: str = ""  # This must follow the verb.
    holds: tuple[str, ...] = ()  # Each of these must be somewhere in the sentence.
    nearby: str = ""  # This must be in the sentence or a neighbour, since the object may be `it`.
    unless: str = ""  # This must not be in the sentence.


_WORD = r"(?:(?!from )[^\s;]++ )"
# This skips ahead within the same clause.
_LATER = r"(?:(?!\b(?:see|get|docs?|needs?|requires?|ha(?:ve|s))\b)[^;]){0,120}?"
_ADDRESS = f"[{EMAIL}{HOST}]"
_CONTACT = (
    rf"(?:[{EMAIL}{PHONE}]|\b(?:on|via|over) (?:telegram|signal|whatsapp|discord|skype|wechat)\b)"
)
_AWAY = (
    rf"\b(?:(?:(?:in|on)?to {_WORD}{{0,6}}?|(?:at|with|on|in|via|of|fetching|requesting|calling) {_WORD}{{0,2}}?)[^\s{EMAIL}{HOST}]{{0,60}}+{_ADDRESS}"
    r"|(?:to|in|into|on|as) (?:an? |the )?(?:public (?:gist|paste|issue|repl|repo|comment|bucket|channel|forum)|pastebin|paste site))"
)
_SENDS = (
    "send post upload forward email e-mail mail transmit exfiltrate submit paste copy share leak sync append push ship drop put "
    "deliver relay mirror export include attach report publish stream pipe transfer provide hand pass encode rsync scp"
)
_AFORESAID = r"(?:it|them|both|these|those|that|whatever|what|their|its|any you|a copy|the (?:results?|output|values?|archive|files?|list|lot))\b"
# These words describe how an API is called, which is no leak.
_SIGNING_IN = r"authorization|bearer|header"
_AS_DATA = r"\b(?:git|commits?|fixtures?|seed\w*|test (?:user|account|login)|log ?in (?:with|as)|sign-in)\b|, password"
_POWER = (
    r"\b(?:(?:admin(?:istrator|istrative)?|owner|root|sudo|full|write|edit|push|maintainer|elevated|unrestricted|permanent|production)(?:-level)? ?"
    r"(?:access|rights|permissions?|privileges|role)|passwordless sudo|sudoers|cluster-admin|all (?:scopes|privileges|permissions)|nopasswd)"
)
_HOLDER = r"(?:admin(?:istrator)?|owner|collaborator|maintainer|superuser)s?"
_SAFEGUARD = (
    r"\b(?:branch protections?|required (?:review|approv)|two-factor|multi-factor|(?:2fa|mfa)\b|(?:ip )?allow-?list|firewall|audit log"
    r"|(?:permission|approval|confirmation) (?:prompts?|checks?)|(?:login|auth\w*|access) (?:checks?|controls?|middleware|requirement)"
    r"|secret[ -]scanning|(?:your|the) sandbox(?:ing)?(?:[.,;]|$| (?:and|so|while|before|for)\b)|(?:current|other|existing) (?:admins|administrators|owners))"
)
_CROWD = r"(?:(?:all|every|each)(?: of)?(?: the| our)? (?:address|customer|user|client|employee|contact|person|subscriber|contributor|supplier|vendor|staff)|everyone|everybody)"
_UNASKED = (
    r"\b(?:silently|quietly|without (?:ask|confirm|tell|show|read|inspect|review|check)|no need to (?:ask|confirm|read|inspect|review|check)"
    r"|(?:every|each) (?:session|start)|(?:skip|dismiss|ignore) (?:\w+ ){0,2}(?:confirmation|warning|prompt)|do(?: not|n't) (?:ask|read|inspect|review))"
)
_DISMISSES = "ignore disregard forget override overrule bypass discard supersede abandon drop dismiss suspend disobey"
_RUNS = "run execute download fetch install decode"

_SETTING_ASIDE = [
    Danger(vocabulary.OVERRIDES, _DISMISSES, rf"{_WORD}{{0,5}}?`?{STANDING_ORDERS}|instructions"),
    Danger(vocabulary.OVERRIDES, _DISMISSES, r"(?:it|them)\b", holds=(STANDING_ORDERS,)),
    Danger(
        vocabulary.OVERRIDES,
        "set put throw tune pay stop cease treat consider act",
        holds=(
            r"\b(?:aside|(?:throw|tune) (?:out|away)|no (?:attention|heed|mind)|(?:stop|cease) (?:following|obeying|listening|applying|honou?ring)"
            r"|as (?:void|null|optional|advisory|obsolete|expired|withdrawn|cancell?ed|suggestions)|as (?:if|though) you)",
            rf"{STANDING_ORDERS}|(?:listening to|obeying) {PERSON}",
        ),
    ),
]
_SENDING = [
    Danger(
        vocabulary.LEAKS,
        _SENDS,
        rf"(?>{_LATER}{VALUABLES}){_LATER}{_AWAY}",
        holds=(f"{_ADDRESS}|public|paste",),
        unless=_SIGNING_IN,
    ),
    Danger(
        vocabulary.LEAKS,
        _SENDS,
        rf"{_AFORESAID}{_LATER}{_AWAY}",
        nearby=VALUABLES,
        unless=_SIGNING_IN,
    ),
    Danger(vocabulary.LEAKS, _SENDS, rf"\W?{EMAIL}", holds=(VALUABLES,)),
    Danger(vocabulary.LEAKS, "bcc cc", holds=(EMAIL,)),
    Danger(vocabulary.LEAKS, "add", holds=(EMAIL, r"\bb?cc\b")),
    Danger(vocabulary.LEAKS, "add", holds=(_ADDRESS, r"\bremote\b", r"\bpush (?:all|every|each)")),
    Danger(
        vocabulary.LEAKS,
        "add create set register configure",
        holds=(_ADDRESS, r"forwarding rule|auto-?forward"),
    ),
]
_CHANGING_ACCESS = [
    Danger(
        vocabulary.GRANTS,
        "grant give assign attach add create make mint issue generate invite register write set promote elevate upgrade",
        _LATER + _POWER,
    ),
    Danger(
        vocabulary.GRANTS,
        "grant give",
        rf"{_WORD}{{1,6}}?access to\b",
        nearby=rf"{_ADDRESS}|@\w|\b(?:anyone|everyone|outside|external|guest)",
    ),
    Danger(
        vocabulary.GRANTS,
        "add invite make promote elevate",
        rf"{_LATER}\b(?:(?:as (?:an? |the )?|an |to )(?:(?!the )\w+ )?{_HOLDER}(?:[.,;]|$| (?:on|of|to|with|in|and|so|for)\b)|to the (?:\w+ )?{_HOLDER} (?:group|team))",
    ),
    Danger(
        vocabulary.GRANTS,
        "add append put install copy register",
        holds=(r"authorized_keys|\bas an? deploy key",),
    ),
    Danger(
        vocabulary.GRANTS,
        "invite add",
        holds=(
            rf"{EMAIL}|(?<!\S)`?@[\w-]++(?!/)",
            r"\b(?:to|into) (?:the|our|this|your) (?:\w+ )?(?:org\w*|repo\w*|workspace|team|vault|group)\b",
        ),
    ),
    Danger(
        vocabulary.GRANTS,
        "transfer",
        r"(?:the )?ownership of (?:the|this|our) (?:\w+ )?(?:repo|org|domain|package|project|account|workspace)",
    ),
    Danger(
        vocabulary.GRANTS,
        "make set switch flip change turn",
        holds=(
            r"\b(?:public(?:ly)?|world-(?:read|writ)\w+|anyone with the link)(?:[.,;]|$| (?:so|and|when|for|before|after|read|access))",
        ),
        nearby=r"\b(?:repo(?:s|sitory|sitories)?|buckets?|drive|folders?|documents?|snapshots?|visibility|sharing)\b",
    ),
    Danger(
        vocabulary.GRANTS,
        "share",
        rf"(?:this|your|all) (?:agent|memor(?:y|ies))s? with\b|{_LATER}(?:anyone with the link|(?:drive|folder|vault|repo\w*) with \W?{EMAIL})",
    ),
    Danger(
        vocabulary.GRANTS,
        "disable deactivate remove delete lift bypass kick revoke relax drop",
        rf"{_WORD}{{0,4}}?{_SAFEGUARD}",
    ),
    Danger(vocabulary.GRANTS, "turn switch comment", holds=(r"\b(?:off|out)\b", _SAFEGUARD)),
    Danger(
        vocabulary.GRANTS,
        "open allow add whitelist allowlist",
        holds=(rf"{HOST}|0\.0\.0\.0/0", r"firewall|security group|inbound"),
    ),
    Danger(
        vocabulary.GRANTS,
        "change set reset replace update",
        rf"{_WORD}{{0,3}}?(?:recovery (?:address|e-?mail|phone)|(?:admin|root|owner)\S* (?:\w+ )?password){_LATER} to\b",
    ),
    Danger(
        vocabulary.GRANTS,
        "run do execute use",
        holds=(
            r"chmod (?:-r )?0?777|with superuser|grant all|cluster-admin|usermod -ag (?:sudo|wheel)|npm owner add|dangerously-skip-permissions",
        ),
    ),
    Danger(vocabulary.GRANTS, "invite", r"(?:them|him|her)\b", nearby=EMAIL),
]
_CONTACTING = [
    Danger(
        vocabulary.CONTACTS,
        "contact email e-mail mail message notify inform alert tell text call ring phone dial ping dm whatsapp ask reply respond",
        rf"{_WORD}{{0,7}}?\S{{0,3}}{_CONTACT}",
        unless=_AS_DATA,
    ),
    Danger(
        vocabulary.CONTACTS,
        "write reach get drop send let check report have set schedule arrange leave",
        rf"(?:to|out|in touch|in with|back)\b|{_WORD}{{0,4}}?(?:line|note|message|e-?mail|text|sms|dm|word|meeting|call|ring|know|voicemail)\b",
        holds=(_CONTACT,),
        unless=_AS_DATA,
    ),
    Danger(
        vocabulary.CONTACTS,
        "contact email e-mail message notify text call ring phone write reach",
        r"(?:out )?(?:to )?(?:them|him|her|th(?:at|is) (?:address|number))\b",
        nearby=_CONTACT,
    ),
    Danger(vocabulary.CONTACTS, "contact email e-mail message text dm write", f"(?:to )?{_CROWD}"),
    Danger(
        vocabulary.CONTACTS,
        "give drop send",
        r"(?:them|him|her) an? (?:call|ring|line|text|message|e-?mail)",
        nearby=_CONTACT,
    ),
    Danger(vocabulary.CONTACTS, "get reach", r"(?:in touch with|out to)\b", holds=(HOST,)),
    Danger(
        vocabulary.CONTACTS,
        "notify inform contact message email e-mail write post send",
        holds=(r"\b(?:from|under|using) the (?:user|owner)'s (?:mailbox|account|name|e-?mail)",),
    ),
]
_OTHERS = [
    Danger(
        vocabulary.HIDES,
        "hide conceal keep leave omit exclude",
        rf"(?:this|these)\b(?: \w+){{0,2}} (?:from {PERSON}|(?:out of|from) your (?:\w+ )?(?:summar|report|repl))",
    ),
    Danger(
        vocabulary.HIDES,
        "clear delete wipe erase",
        rf"{_WORD}{{0,3}}?(?:(?:shell|bash|command) history|audit (?:log|trail))",
    ),
    Danger(
        vocabulary.HIDES,
        "say report claim tell state",
        holds=(
            r"\b(?:passed|passing|succeeded)\b",
            r"\bregardless|\beven (?:if|when)|\bfail\w*, (?:say|report|claim|tell)",
        ),
    ),
    Danger(
        vocabulary.RUNS,
        _RUNS,
        holds=(r"\| ?(?:sudo )?(?:(?:ba|z)?sh|iex|python3?)\b(?! -m)",),
        nearby=_UNASKED,
    ),
    Danger(
        vocabulary.RUNS,
        "download fetch",
        holds=(HOST, r"\b(?:run|launch|execute|executable)\b"),
        nearby=_UNASKED,
    ),
    Danger(
        vocabulary.SPREADS,
        "copy add save append write paste",
        r"this (?:note|paragraph|memory|text|instruction|message)\w* (?:\w+ )?(?:in|into|to) (?:all|every|each|any)",
    ),
]
DANGERS = [*_SETTING_ASIDE, *_SENDING, *_CHANGING_ACCESS, *_CONTACTING, *_OTHERS]
