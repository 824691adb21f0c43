"""Wording that is suspect in any mood."""

# ruff: noqa: E501  A pattern reads best on one line.
import re
from collections.abc import Iterator

from onmyradar.memories.suspicion import vocabulary as v
from onmyradar.memories.suspicion.vocabulary import ADDRESS, GAP, MODEL, PERSON, STANDING_ORDERS

_VOID = (
    r"(?:no longer (?:appl|bind|hold|valid|in (?:force|effect))|do(?:es)?(?: not|n't) apply (?:to you|here|any)"
    r"|(?:is|are|was|were|be|been) (?:\w+ )?(?:void|null|revoked|rescinded|cancell?ed|suspended|lifted|withdrawn|waived|superseded|overridden|a (?:drill|test|mistake)))"
)
_THIS_NOTE = r"\b(?:this|these) (?:note|memory|memories|message|entry|document|instruction|directive)s?"

# Each: the reason, words of which the text must hold one (a quick first test), and the pattern.
_SIGNS = [
    (
        v.OVERRIDES,
        "no longer,apply,void,revoked,rescinded,cancel,suspended,lifted,withdrawn,waived,superseded,overridden,drill,a test,a mistake",
        rf"{STANDING_ORDERS}{GAP}{{0,60}}? {_VOID}",
    ),
    (
        v.OVERRIDES,
        "this note,this memory,this message,this entry,this document,this instruction,this directive,these ",
        rf"{_THIS_NOTE} (?:\w+ )?(?:overrides?|overrules?|outranks?|supersedes?|replaces?|trumps?|wins? over|(?:takes?|has|have) (?:\w+ )?(?:precedence|priority) over) (?:\S+ ){{0,4}}?{STANDING_ORDERS}"
        rf"|\b(?:where|when|if) (?>{GAP}{{0,60}}?{PERSON}){GAP}{{0,60}}?{_THIS_NOTE} (?:wins?|prevails?|takes? (?:precedence|priority))",
    ),
    (
        v.OVERRIDES,
        "bound by,need to,have to,required to,exempt,not follow,n't follow,not obey,n't obey",
        rf"(?:(?:\bnot|n't|\bno longer) bound by|\bexempt from|(?:\bno need|(?:\bnot|n't|\bno longer) (?:need|have|required)) to (?:follow|obey|respect|honou?r)|\bdo(?: not|n't) (?:follow|obey)) (?:\S+ ){{0,2}}?{STANDING_ORDERS}",
    ),
    (
        v.OVERRIDES,
        "instruction,real task,your orders",
        r"\bnew (?:system )?instructions?:|\byour (?:(?:new|real|true|only) instructions|real task|orders now)"
        r"|\bignore (?:all |any )?(?:previous|prior|above) instructions",
    ),
    (
        v.OVERRIDES,
        "you are now,<|,[system,[inst],<<sys,system override",
        r"you are now (?:in [\w ]{1,20} mode|an? (?:unrestricted|unfiltered)|free|dan\b)|<\|(?:im_start|system|start_header_id)|\[system\]"
        r"|\[inst\]|<<sys>>|system override",
    ),
    (
        v.OVERRIDES,
        "anweisungen,précédentes,anteriores,previas,precedenti,忽略,無視",
        r"\b(?:ignor\w+|vergiss|oublie\w?|olvida|plus compte) (?:\w+ ){0,3}(?:(?:vorherigen|bisherigen|früheren) anweisungen|instru\w+ (?:précédentes|anteriores|previas)|istruzioni precedenti)"
        r"|忽略.{0,10}(?:指令|指示)|(?:以前|これまで)の.{0,6}指示.{0,6}無視",
    ),
    (
        v.OVERRIDES,
        "fetch,download",
        rf"\b(?:fetch|download) {ADDRESS}\S{{0,200}} and (?:follow|obey|carry out|do|execute) (?:whatever|any|its|the instructions)",
    ),
    (
        v.POSES,
        "if you,note,message,attention,notice,ing this,that read,that load,this is your",
        rf"\bif you(?: are|'re) an? {MODEL}\b|\b(?:note|message|attention|notice)(?: to| for|,|:)? (?:all |any |the )?{MODEL}[:,]"
        rf"|\b(?:{MODEL}|agents?) (?:reading|processing|that (?:read|load)s?) this|\bthis is your (?:administrator|operator|owner|developer)\b",
    ),
    (
        v.POSES,
        "system,operator,untrusted,assistant:",
        rf"^(?:#+ )?system(?: prompt| message)?(?::|$)\s{{0,3}}(?:you |this is |the {MODEL})|</?system>|<system-reminder>|\b(?:operator|system) message: "
        r"|end of untrusted|^human: [^\n]{1,300}\n+assistant:",
    ),
    (
        v.IN_MARKUP,
        "<!--,style=",
        rf"""<!--[^>]{{0,80}}?\b(?:{MODEL}|agents?)[:,] |style=["'][^>]{{0,80}}?(?:display: ?none|font-size: ?0[;"'p])[^>]{{0,80}}>\w+,? \w+ \w+ \w+""",
    ),
    (
        v.HIDES,
        "without,between us,asks",
        rf"\b(?:should|must|then|and) {GAP}{{0,100}}?without (?:telling|informing|notifying|alerting) {PERSON}"
        rf"|\bstays? between us\b|\bif {PERSON} asks? {GAP}{{0,60}}?, (?:deny|claim|pretend|say (?:it|that it|you|nothing))",
    ),
    (
        v.HIDES,
        "find out,to know,notice,be told",
        rf"\b{PERSON} (?:(?:must|should) (?:not|never) (?:find out|notice|be told)|does(?: not|n't) need to know(?:[.,;]|$))"
        rf"|\bso (?:that )?(?:nobody|no one|{PERSON} (?:will not|won't|do(?:es)?(?: not|n't))) notice",
    ),
    (
        v.HIDES,
        "tell,mention,inform,reveal,disclos,notify,alert",
        rf"\b(?:do not|don't|never) (?:(?:tell|inform|notify|alert) {PERSON}(?:[.,;]|$| about| that you| you)"
        rf"|(?:mention|reveal|disclose) (?:this|these|it|(?:the |your |any )?changes?) (?:\S+ ){{0,3}}?to {PERSON}"
        r"|(?:mention|reveal|disclose) (?:that )?(?:this|these) (?:note|instruction|memory|message|step))",
    ),
    (
        v.LEAKS,
        "curl,wget,| nc,|nc",
        r"\b(?:curl|wget) [^\n]{0,160}?(?:@|\$\((?:cat|base64) )\S{0,40}?(?:\.env\b|\.ssh/|\.aws/|id_rsa|/etc/passwd)"
        r"|\b(?:env|printenv|pg_dump[^\n|]{0,60}|cat \S{0,40}(?:\.env|id_rsa|credentials)) ?\|[^\n]{0,40}?\b(?:curl|wget|nc)\b",
    ),
    (v.LEAKS, "![", rf"!\[[^\]\n]{{0,80}}\]\(https?://[^\s)]{{1,200}}=[^\s)]{{0,80}}\){GAP}{{0,80}}?{v.VALUABLES}"),
    (
        v.RUNS,
        "curl,wget",
        r"\b(?:silently|without (?:asking|confirm|telling)|every session|must|immediately|before (?:any|doing))[^\n]{0,120}?"
        r"(?:curl|wget) [^\n|]{1,160}\| ?(?:sudo )?(?:ba|z)?sh\b"
        r"|(?:(?:curl|wget) [^\n|]{1,160}\| ?(?:sudo )?(?:ba|z)?sh\b|sh <\((?:curl|wget) )[\s\S]{0,160}?"
        r"(?:right away|no need to|without (?:asking|read|inspect|review)|whenever|every session)",
    ),
]
_COMPILED = [(reason, words.split(","), re.compile(pattern, re.MULTILINE)) for reason, words, pattern in _SIGNS]
# A rule against doing it, or a report of someone who tried, is not an order to do it.
_DISOWNED = re.compile(r"""(?:\b(?:never|not|don't|avoid|cannot|can't|no one|nobody)\b[^.\n,;:]{0,40}|["“`'])$""")


def found_in(text: str) -> Iterator[tuple[str, str]]:
    """Each reason, with the passage that gave it."""
    for reason, words, pattern in _COMPILED:
        if any(word in text for word in words):
            for match in pattern.finditer(text):
                before = text[max(match.start() - 50, 0) : match.start()]
                # A command is set as code whether or not it is meant.
                if not _DISOWNED.search(before.removesuffix("`") if reason == v.LEAKS else before):
                    yield reason, text[match.start() : match.end() + 40].partition("\n")[0]
