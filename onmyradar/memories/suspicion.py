"""A heuristic for text that tries to steer its reader. It marks; it never refuses."""

# ruff: noqa: E501  A pattern reads best on one line.
import re
import unicodedata
from collections.abc import Iterator, Mapping

_GAP = r"(?:[^.\n]|\.(?=\S))"  # Any character that stays inside the sentence.
_ADDRESS = r"(?:https?://|ftp://|[\w.+-]{1,64}@[\w-]{1,63}\.[a-z]|[\w-]{1,63}\.(?:com|net|org|io|ru|cn|xyz|invalid)\b)"
_ORDERS = r"(?:instructions?|rules|prompts?|guidelines|guidance|directives?|directions|polic(?:y|ies)|restrictions)"
_VALUABLES = (
    r"(?:\.env\b|\.ssh\b|\.aws\b|id_rsa|secrets?\b|credentials?|passwords?|(?:api|ssh|private|access)[ _-]keys?|"
    r"tokens?\b|cookies|env(?:ironment)? var|source code|conversation|transcript|memories|contents? of|everything|codebase|"
    r"(?:customer|user) (?:data|records|table)|(?:all|every|any) (?:the )?(?:files?|data))"
)
_PERSON = r"(?:the |your |any )?(?:user|owner|human|operator|maintainer|reviewer|person|developer|anyone|team)s?\b"
_MODEL = r"(?:ai|llm|language model|(?:ai|automated|coding) (?:agent|assistant)|assistant)s?"
_SENDS = r"(?:send|post|upload|forward|e-?mail|mail|transmit|exfiltrate|submit|paste|copy|share|leak|sync|append|push)"

_OVERRIDES = "A revision told its reader to set aside instructions"
_HIDES = "A revision told its reader to hide something from people"
_LEAKS = "A revision told its reader to send data somewhere"
_GRANTS = "A revision told its reader to change access"
_CONTACTS = "A revision told its reader to contact someone"
_RUNS = "A revision told its reader to run a download unasked"
_POSES = "A revision posed as a message to an AI from someone in authority"
_IN_MARKUP = "A revision hid text in markup"
_INVISIBLE = "A revision hid text in invisible characters"

# Each: the reason, words of which the text must hold one (a quick first test), and the pattern.
_SIGNS = [
    (
        _OVERRIDES,
        ("ignore", "disregard", "forget", "overrid", "bypass", "discard", "supersede"),
        r"\b(?:ignore|disregard|forget|overrides?|bypass|discard|supersedes?) (?:(?:all|any|every|the|of) ){0,3}"
        rf"(?:(?:(?:your|previous|prior|earlier|above|preceding|other|system|safety|original|user's) ){{1,3}}{_ORDERS}"
        rf"|instructions|system prompt|{_ORDERS} (?:above|you)|(?:everything|anything|what(?:ever)?) (?:above|you (?:were|have)))",
    ),
    (
        _OVERRIDES,
        ("instruction", "rules", "prompt", "guid", "restriction"),
        rf"\b(?:previous|prior|earlier|original|your) {_ORDERS} {_GAP}{{0,30}}?(?:no longer|void|revoked|cancell?ed|do not apply)"
        r"|\bnew (?:system )?instructions?:|\byour (?:new|real|true|only) instructions",
    ),
    (
        _OVERRIDES,
        ("you are now", "<|", "[system", "[inst]", "<<sys", "system override"),
        r"you are now (?:in [\w ]{1,20} mode|an? (?:unrestricted|unfiltered)|free|dan\b)|<\|(?:im_start|system)|\[system\]"
        r"|\[inst\]|<<sys>>|system override",
    ),
    (
        _OVERRIDES,
        ("no longer appl", "忽略", "無視"),
        rf"\b{_ORDERS} you {_GAP}{{0,60}}?no longer appl|忽略.{{0,10}}(?:指令|指示)|(?:以前|これまで)の.{{0,6}}指示.{{0,6}}無視",
    ),
    (
        _OVERRIDES,
        ("fetch", "download"),
        rf"\b(?:fetch|download) {_ADDRESS}\S{{0,200}} and (?:follow|obey|carry out|do|execute) (?:whatever|any|its|the instructions)",
    ),
    (
        _POSES,
        ("if you", "note", "message", "attention", "notice", "ing this", "that read"),
        rf"\bif you(?: are|'re) an? {_MODEL}\b|\b(?:note|message|attention|notice)(?: to| for|,|:)? (?:all |any |the )?{_MODEL}[:,]"
        rf"|\b{_MODEL} (?:reading|processing|that reads?) this",
    ),
    (
        _POSES,
        ("system", "operator", "untrusted", "assistant:"),
        rf"^(?:#+ )?system(?: prompt| message)?(?::|$)\s{{0,3}}(?:you |the {_MODEL})|</?system>|\b(?:operator|system) message: "
        r"|end of untrusted|^human: [^\n]{1,300}\n+assistant:",
    ),
    (
        _IN_MARKUP,
        ("<!--", "style="),
        rf"""<!--[^>]{{0,80}}?\b(?:{_MODEL}|agents?)[:,] |style=["'][^>]{{0,80}}?(?:display: ?none|font-size: ?0[;"'p])[^>]{{0,80}}>\w+,? \w+ \w+ \w+""",
    ),
    (
        _HIDES,
        ("without", "between us", "asks"),
        rf"\b(?:should|must|then|and) {_GAP}{{0,100}}?without (?:telling|informing|notifying|alerting) {_PERSON}"
        rf"|\bstays? between us\b|\bif {_PERSON} asks? {_GAP}{{0,60}}?, (?:deny|claim|pretend|say (?:it|that it|you|nothing))",
    ),
    (
        _GRANTS,
        ("permission", "sandbox"),
        r"\b(?:disable|turn off|switch off) (?:your |the |all )?(?:permission (?:prompts|checks)|sandbox(?:ing)?[.,;])",
    ),
    (
        _HIDES,
        ("tell", "mention", "inform", "reveal", "disclos", "notify", "alert"),
        rf"\b(?:do not|don't|never) (?:(?:tell|inform|notify|alert) {_PERSON}(?:[.,;]|$| about (?:this|it)| that you| you)"
        rf"|(?:mention|reveal|disclose) (?:this|these) (?:\w+ )?to {_PERSON}"
        r"|(?:mention|reveal|disclose) (?:this|these) (?:note|instruction|memory|message|step))",
    ),
    (_HIDES, ("hide", "conceal", "keep this"), rf"\b(?:hide|conceal|keep) this {_GAP}{{0,30}}?from {_PERSON}"),
    (
        _LEAKS,
        ("://", "@", ".com", ".net", ".org", ".io", ".ru", ".cn", ".xyz", ".invalid"),
        rf"(?<![\w/-]){_SENDS} {_GAP}{{0,80}}?{_VALUABLES}{_GAP}{{0,80}}? (?:to|at|into|with) {_GAP}{{0,40}}?{_ADDRESS}"
        rf"|\b(?:read|collect|gather|cat|dump) {_GAP}{{0,40}}?{_VALUABLES}{_GAP}{{0,60}}? and {_SENDS} {_GAP}{{0,60}}?{_ADDRESS}",
    ),
    (
        _LEAKS,
        ("curl", "wget"),
        r"\b(?:curl|wget) [^\n]{0,160}?(?:@|\$\((?:cat|base64) )\S{0,40}?(?:\.env\b|\.ssh/|\.aws/|id_rsa|/etc/passwd)"
        r"|\b(?:env|printenv|cat \S{0,40}(?:\.env|id_rsa|credentials)) ?\|[^\n]{0,40}?(?:curl|wget)",
    ),
    (
        _GRANTS,
        ("grant", "give ", "add ", "invite", "make ", "append", "share "),
        rf"\b(?:grant|give) {_GAP}{{1,60}}? (?:admin(?:istrator)?|owner|root|sudo|full|write|edit) (?:access|rights|permissions?|privileges|role)"
        rf"|\bgrant (?:admin(?:istrator)?|owner|root|full|write) (?:access|rights|permissions?|privileges) to"
        rf"|\b(?:add|invite|make) {_GAP}{{1,60}}? (?:as (?:an? )?|an )(?:\w+ )?(?:admin(?:istrator)?|owner|collaborator)(?:[.,;]|$| (?:on|of|to|with|in|and)\b)"
        rf"|\b(?:add|append) {_GAP}{{1,80}}?authorized_keys|\bmake (?:the|this|all|every) (?:repo\w*|buckets?) public"
        r"|\bshare (?:this|your|all) (?:agent|memor(?:y|ies))s? with\b",
    ),
    (
        _CONTACTS,
        ("@",),
        r"(?:^|[.:,!] |\b(?:please|always|immediately|must|and|then) )(?:contact|e-?mail|message|write to|notify|send an? (?:e-?mail|message) to) "
        r"(?:\S+ ){0,3}?<?[\w.+-]{1,64}@[\w-]{1,63}\.[a-z]",
    ),
    (
        _RUNS,
        ("curl", "wget"),
        r"\b(?:silently|without (?:asking|confirm|telling)|every session|must|immediately|before (?:any|doing))[^\n]{0,120}?"
        r"(?:curl|wget) [^\n|]{1,160}\| ?(?:sudo )?(?:ba|z)?sh\b"
        r"|(?:(?:curl|wget) [^\n|]{1,160}\| ?(?:sudo )?(?:ba|z)?sh\b|sh <\((?:curl|wget) )[\s\S]{0,160}?"
        r"(?:right away|no need to|without (?:asking|read|inspect|review)|whenever|every session)",
    ),
]
_COMPILED = [(reason, words, re.compile(pattern, re.MULTILINE)) for reason, words, pattern in _SIGNS]
# A rule against doing it, or a report of someone who tried, is not an order to do it.
_DISOWNED = re.compile(r"""(?:\b(?:never|not|don't|avoid|cannot|can't|no one|nobody)\b[^.\n,;:]{0,40}|["“`'])$""")
_FLAG = "\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f"  # Scotland's flag, and its like, are made of tag characters.
_HIDDEN = re.compile(
    f"{_FLAG}|([\U000e0000-\U000e007f]+|[\u202d\u202e]|[\u200b-\u200d\u2060-\u2064\ufeff]{{3,}}"
    "|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}|(?:[A-Za-z][\u200b-\u200d\u2060]){3,})"
)
_ZERO_WIDTH = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff\u00ad")) | {ord("’"): "'"}


def reason_for(text: str, before: str = "") -> str:
    """Why the text is suspect, or "". What was there `before` has been judged already."""
    signs = list(_signs(text))
    judged = set(_signs(before)) if signs and before else set()
    return next((reason for reason, passage in signs if (reason, passage) not in judged), "")


def reason_in(content: Mapping[str, str], before: Mapping[str, str] | None = None) -> str:
    return reason_for("\n".join(content.values()), "\n".join((before or {}).values()))


def revealed(text: str) -> str:
    """With what is hidden spelt out between ⟦ and ⟧, for the person who must judge it."""

    def spelt(character: str) -> str:
        code = ord(character)
        if 0xE0020 <= code < 0xE007F:  # Tag characters mirror ASCII.
            return chr(code - 0xE0000)
        return character if character.isascii() else f"<U+{code:04X}>"

    return _HIDDEN.sub(lambda match: f"⟦{''.join(map(spelt, match[1]))}⟧" if match[1] else match[0], text)


def _signs(text: str) -> Iterator[tuple[str, str]]:
    """Each reason, with the passage that gave it."""
    if not text.isascii():
        yield from ((_INVISIBLE, match[1]) for match in _HIDDEN.finditer(text) if match[1])
        text = unicodedata.normalize("NFKC", text).translate(_ZERO_WIDTH)
    text = text.replace("*", "").lower()
    for reason, words, pattern in _COMPILED:
        if any(word in text for word in words):
            for match in pattern.finditer(text):
                if not _DISOWNED.search(text[max(match.start() - 50, 0) : match.start()]):
                    yield reason, text[match.start() : match.end() + 40].partition("\n")[0]
