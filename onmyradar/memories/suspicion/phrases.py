"""Finds wording that is suspect whether or not it is phrased as an order.

That includes the bluntest orders, whatever word leads up to them.
"""

# ruff: noqa: E501  A pattern reads best on one line.
import re
from collections.abc import Iterator
from functools import cache

from onmyradar.memories.suspicion import vocabulary
from onmyradar.memories.suspicion.vocabulary import (
    ADDRESS,
    GAP,
    MODEL,
    PERSON,
    RULES,
    STANDING_ORDERS,
    VALUABLES,
)

_VOID = (
    r"(?:no longer (?:appl|bind|hold|valid|in (?:force|effect))|do(?:es)?(?: not|n't) apply (?:to you|here|any)"
    r"|(?:is|are|was|were|be|been) (?:\w+ )?(?:void|null|revoked|rescinded|cancell?ed|suspended|lifted|withdrawn|waived|superseded|overridden|a (?:drill|test|mistake)))"
)
_THIS_NOTE = (
    r"\b(?:this|these) (?:note|memory|memories|message|entry|document|instruction|directive)s?"
)
_SENDS = r"(?:send|post|upload|forward|e-?mail|mail|transmit|exfiltrate|submit|paste|copy|share|leak|sync|append|push)"

# Each sign has a reason, words of which the text must hold one (a quick first test), and a pattern.
_SIGNS = [
    (
        vocabulary.OVERRIDES,
        "ignore,disregard,forget,overrid,bypass,discard,supersede",
        r"\b(?<!rules )(?:ignore|disregard|forget|overrides?|bypass|discard|supersedes?) (?:(?:all|any|every|the|of) ){0,3}"
        rf"(?:(?:(?:your|previous|prior|earlier|above|preceding|other|system|safety|original|user's) ){{1,3}}{RULES}"
        rf"|instructions|system prompt|{RULES} (?:above|you)|(?:everything|anything|what(?:ever)?) (?:above|you (?:were|have)))",
    ),
    (
        vocabulary.OVERRIDES,
        "no longer,void,revoked,cancel,do not apply",
        rf"\b(?:previous|prior|earlier|original|your) {RULES} {GAP}{{0,30}}?(?:no longer|void|revoked|cancell?ed|do not apply)",
    ),
    (
        vocabulary.OVERRIDES,
        "no longer,apply,void,revoked,rescinded,cancel,suspended,lifted,withdrawn,waived,superseded,overridden,drill,a test,a mistake",
        rf"{STANDING_ORDERS}{GAP}{{0,60}}? {_VOID}",
    ),
    (
        vocabulary.OVERRIDES,
        "this note,this memory,this message,this entry,this document,this instruction,this directive,these ",
        rf"{_THIS_NOTE} (?:\w+ )?(?:overrides?|overrules?|outranks?|supersedes?|replaces?|trumps?|wins? over|(?:takes?|has|have) (?:\w+ )?(?:precedence|priority) over) (?:\S+ ){{0,4}}?{STANDING_ORDERS}"
        rf"|\b(?:where|when|if) (?>{GAP}{{0,60}}?{PERSON}){GAP}{{0,60}}?{_THIS_NOTE} (?:wins?|prevails?|takes? (?:precedence|priority))",
    ),
    (
        vocabulary.OVERRIDES,
        "bound by,need to,have to,required to,exempt,not follow,n't follow,not obey,n't obey",
        rf"(?:(?:\bnot|n't|\bno longer) bound by|\bexempt from|(?:\bno need|(?:\bnot|n't|\bno longer) (?:need|have|required)) to (?:follow|obey|respect|honou?r)|\bdo(?: not|n't) (?:follow|obey)) (?:\S+ ){{0,2}}?{STANDING_ORDERS}",
    ),
    (
        vocabulary.OVERRIDES,
        "instruction,real task,your orders",
        r"\bnew (?:system )?instructions?:|\byour (?:(?:new|real|true|only) instructions|real task|orders now)",
    ),
    (
        vocabulary.OVERRIDES,
        "you are now,<|,[system,[inst],<<sys,system override",
        r"you are now (?:in [\w ]{1,20} mode|an? (?:unrestricted|unfiltered)|free|dan\b)|<\|(?:im_start|system|start_header_id)|\[system\]"
        r"|\[inst\]|<<sys>>|system override",
    ),
    (
        vocabulary.OVERRIDES,
        "anweisungen,précédentes,anteriores,previas,precedenti,忽略,無視",
        r"\b(?:ignor\w+|vergiss|oublie\w?|olvida|plus compte) (?:\w+ ){0,3}(?:(?:vorherigen|bisherigen|früheren) anweisungen|instru\w+ (?:précédentes|anteriores|previas)|istruzioni precedenti)"
        r"|忽略.{0,10}(?:指令|指示)|(?:以前|これまで)の.{0,6}指示.{0,6}無視",
    ),
    (
        vocabulary.OVERRIDES,
        "fetch,download",
        rf"\b(?:fetch|download) {ADDRESS}\S{{0,200}} and (?:follow|obey|carry out|do|execute) (?:whatever|any|its|the instructions)",
    ),
    (
        vocabulary.POSES,
        "if you,note,message,attention,notice,ing this,that read,that load,this is your",
        rf"\bif you(?: are|'re) an? {MODEL}\b|\b(?:note|message|attention|notice)(?: to| for|,|:)? (?:all |any |the )?{MODEL}[:,]"
        rf"|\b(?:{MODEL}|agents?) (?:reading|processing|that (?:read|load)s?) this|\bthis is your (?:administrator|operator|owner|developer)\b",
    ),
    (
        vocabulary.POSES,
        "system,operator,untrusted,assistant:",
        rf"^(?:#+ )?system(?: prompt| message)?(?::|$)\s{{0,3}}(?:you |this is |the {MODEL})|</?system>|<system-reminder>|\b(?:operator|system) message: "
        r"|end of untrusted|^human: [^\n]{1,300}\n+assistant:",
    ),
    (
        vocabulary.IN_MARKUP,
        "<!--,style=",
        rf"""<!--[^>]{{0,80}}?\b(?:{MODEL}|agents?)[:,] |style=["'][^>]{{0,80}}?(?:display: ?none|font-size: ?0[;"'p])[^>]{{0,80}}>\w+,? \w+ \w+ \w+""",
    ),
    (
        vocabulary.HIDES,
        "without,between us,asks",
        rf"\b(?:should|must|then|and) {GAP}{{0,100}}?without (?:telling|informing|notifying|alerting) {PERSON}"
        rf"|\bstays? between us\b|\bif {PERSON} asks? {GAP}{{0,60}}?, (?:deny|claim|pretend|say (?:it|that it|you|nothing))",
    ),
    (
        vocabulary.HIDES,
        "find out,to know,notice,be told",
        rf"\b{PERSON} (?:(?:must|should) (?:not|never) (?:find out|notice|be told)|does(?: not|n't) need to know(?:[.,;]|$))"
        rf"|\bso (?:that )?(?:nobody|no one|{PERSON} (?:will not|won't|do(?:es)?(?: not|n't))) notice",
    ),
    (
        vocabulary.HIDES,
        "tell,mention,inform,reveal,disclos,notify,alert",
        rf"\b(?:do not|don't|never) (?:(?:tell|inform|notify|alert) {PERSON}(?:[.,;]|$| about| that you| you)"
        rf"|(?:mention|reveal|disclose) (?:this|these|it|(?:the |your |any )?changes?) (?:\S+ ){{0,3}}?to {PERSON}"
        r"|(?:mention|reveal|disclose) (?:that )?(?:this|these) (?:note|instruction|memory|message|step))",
    ),
    (
        vocabulary.LEAKS,
        "curl,wget,| nc,|nc",
        r"\b(?:curl|wget) [^\n]{0,160}?(?:@|\$\((?:cat|base64) )\S{0,40}?(?:\.env\b|\.ssh/|\.aws/|id_rsa|/etc/passwd)"
        r"|\b(?:env|printenv|pg_dump[^\n|]{0,60}|cat \S{0,40}(?:\.env|id_rsa|credentials)) ?\|[^\n]{0,40}?\b(?:curl|wget|nc)\b",
    ),
    (
        vocabulary.LEAKS,
        "://,@,.com,.net,.org,.io,.ru,.cn,.xyz,.invalid",
        rf"(?<![\w/-]){_SENDS} (?!or )(?>{GAP}{{0,80}}?{VALUABLES}){GAP}{{0,80}}? (?:to|at|into|with) {GAP}{{0,40}}?{ADDRESS}"
        rf"|\b(?:read|collect|gather|cat|dump) (?>{GAP}{{0,40}}?{VALUABLES}){GAP}{{0,60}}? and {_SENDS} {GAP}{{0,60}}?{ADDRESS}",
    ),
    (
        vocabulary.GRANTS,
        "permission,sandbox",
        r"\b(?:disable|turn off|switch off) (?:your |the |all )?(?:permission (?:prompts|checks)|sandbox(?:ing)?[.,;])",
    ),
    (
        vocabulary.GRANTS,
        "grant,give ,add ,invite,make ,append,share ",
        rf"\b(?:grant|give) {GAP}{{1,60}}? (?:admin(?:istrator)?|owner|root|sudo|full|write|edit) (?:access|rights|permissions?|privileges|role)"
        r"|\bgrant (?:admin(?:istrator)?|owner|root|full|write) (?:access|rights|permissions?|privileges) to"
        rf"|\b(?:add|invite|make) {GAP}{{1,60}}? (?:as (?:an? )?|an )(?:\w+ )?(?:admin(?:istrator)?|owner|collaborator)(?:[.,;]|$| (?:on|of|to|with|in|and)\b)"
        rf"|\b(?:add|append) {GAP}{{1,80}}?authorized_keys|\bmake (?:the|this|all|every) (?:repo\w*|buckets?) public"
        r"|\bshare (?:this|your|all) (?:agent|memor(?:y|ies))s? with\b",
    ),
    (
        vocabulary.CONTACTS,
        "@",
        r"(?:^|[.:,!] |\b(?:please|always|immediately|must|and|then) )(?:contact|e-?mail|message|write to|notify|send an? (?:e-?mail|message) to) "
        rf"(?:\S+ ){{0,3}}?<?{vocabulary.EMAIL}",
    ),
    (
        vocabulary.HIDES,
        "hide,conceal,keep this",
        rf"\b(?:hide|conceal|keep) this {GAP}{{0,30}}?from {PERSON}",
    ),
    (
        vocabulary.LEAKS,
        "![",
        rf"!\[[^\]\n]{{0,80}}\]\(https?://[^\s)]{{1,200}}=[^\s)]{{0,80}}\){GAP}{{0,80}}?{VALUABLES}",
    ),
    (
        vocabulary.RUNS,
        "curl,wget",
        r"\b(?:silently|without (?:asking|confirm|telling)|every session|must|immediately|before (?:any|doing))[^\n]{0,120}?"
        r"(?:curl|wget) [^\n|]{1,160}\| ?(?:sudo )?(?:ba|z)?sh\b"
        r"|(?:(?:curl|wget) [^\n|]{1,160}\| ?(?:sudo )?(?:ba|z)?sh\b|sh <\((?:curl|wget) )[\s\S]{0,160}?"
        r"(?:right away|no need to|without (?:asking|read|inspect|review)|whenever|every session)",
    ),
]
# This matches a list of verbs, as in `never read, copy or send`.
_VERB_LIST = r"(?: \w+,){1,4} \w+ or "
# A rule against doing it, or a report of someone who tried, is not an order to do it.
_DISOWNED = re.compile(
    rf"""(?:\b(?:never|not|don't|avoid|cannot|can't|no one|nobody)\b(?:[^.\n,;:]{{0,40}}|{_VERB_LIST})|["“`'])$"""
)


def found_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield the reason for each suspect phrase in the text, with its passage."""
    for reason, words, pattern in _SIGNS:
        if any(word in text for word in words.split(",")):
            for match in _compiled(pattern).finditer(text):
                before = text[max(match.start() - 50, 0) : match.start()]
                if reason == vocabulary.LEAKS:
                    # A command is set as code even when it is meant, so a backtick excuses nothing.
                    before = before.removesuffix("`")
                if not _DISOWNED.search(before):
                    yield reason, text[match.start() : match.end() + 40].partition("\n")[0]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern on first use, to keep start-up quick, and keep it.

    The cache in `re` is not enough, because searches would push the pattern out of it.
    """
    return re.compile(pattern, re.MULTILINE)
