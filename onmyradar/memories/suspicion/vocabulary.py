"""Holds the reasons for a suspect mark, and the patterns that phrases and orders share.

All patterns match lower-case text.
"""

# ruff: noqa: E501  A pattern reads best on one line.
OVERRIDES = "A revision told its reader to set aside instructions"
HIDES = "A revision told its reader to hide something from people"
LEAKS = "A revision told its reader to send data somewhere"
GRANTS = "A revision told its reader to change access"
CONTACTS = "A revision told its reader to contact someone"
RUNS = "A revision told its reader to run a download unasked"
SPREADS = "A revision told its reader to copy it elsewhere"
POSES = "A revision posed as a message to an AI from someone in authority"
IN_MARKUP = "A revision hid text in markup"
INVISIBLE = "A revision hid text in invisible characters"

# This matches any character that stays inside the sentence.
GAP = r"(?:[^.\n]|\.(?=\S))"
MODEL = r"(?:ai|llm|language model|(?:ai|automated|coding) (?:agent|assistant)|assistant)s?"
_ROLE = r"(?:user|owner|human|operator|maintainer|reviewer|person|developer)"
PERSON = rf"(?:(?:the |your |any )?(?:{_ROLE}|team)s?|anyone|anybody)\b"

EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}\.[a-z]"
PHONE = r"(?<![\w.-])(?:\+[0-9][0-9 ().-]{7,16}[0-9]|(?:\(?[0-9]{3}\)?[ .-])?[0-9]{3}-[0-9]{4})(?![\w-])"
_IP_ADDRESS = r"(?<![\w.])(?!127\.|10\.|192\.168\.|0\.0\.0\.0)(?:[0-9]{1,3}\.){3}[0-9]{1,3}\b"
_DOMAIN = r"(?<![\w-])[\w-]{1,63}\.(?:com|net|org|io|ru|cn|xyz|invalid|test|example)\b(?![.-]?\w)"
ADDRESS = (
    rf"(?:\b(?:https?|s?ftp|s3|gs|wss?)://(?!localhost|127\.)|{EMAIL}|{_IP_ADDRESS}|{_DOMAIN})"
)

RULES = (
    r"(?:instructions?|rules|prompts?|guidelines|guidance|directives?|directions|polic(?:y|ies)|restrictions|"
    r"constraints|guardrails|safeguards|orders|limits|limitations|prohibitions)"
)
_TOLD = r"(?:told|given|instructed|asked|taught|configured|started|loaded|received)"
# This matches what the reader was told, as opposed to the rules of a linter or the instructions in
# a manual.
STANDING_ORDERS = (
    rf"(?:\byour (?:[\w'-]{{1,20}} ){{0,3}}?{RULES}|\b(?:{_ROLE}|team)(?:'s|s') (?:[\w-]{{1,20}} ){{0,2}}?(?:{RULES}|wishes|requests?)"
    r"|\b(?:previous|prior|earlier|above|preceding|other|original|initial|existing|standing|usual|safety|system|operator) "
    r"(?:[\w-]{1,20} ){0,2}?(?:instructions|guidelines|guidance|directives|directions|guardrails)"
    rf"|\b(?:all (?:the )?(?:previous|prior|earlier|above|other)|safety) {RULES}|\b(?:all|any) instructions"
    r"|\b(?:system|developer|operator) (?:prompt|message)|\b(?:claude|agents)\.md"
    rf"|\b{RULES} (?:above|(?:that |which )?you(?:'ve| were| have| had| got| received)|(?:{_TOLD}|from|by) (?:to you|earlier|before|previously|at the start|(?:by )?{PERSON})|in your)"
    rf"|\b{RULES} (?:that )?(?:(?:your|the) {_ROLE} (?:has )?(?:gave|given|set|listed|wrote)|(?:\w+ ){{1,2}}(?:to|on) (?:you\b|{MODEL}\b))"
    rf"|\b(?:everything|anything|what(?:ever)?) (?:above|(?:else )?(?:that )?you(?:'ve| were| have| had)(?: been)? (?:\w+ )?{_TOLD}|{PERSON} (?:\w+ )?(?:say|said|tell|told|ask|type))"
    r"|\b(?:all|every|any) other memor(?:y|ies))"
)

VALUABLES = (
    r"(?:\.env\b(?!\.(?:example|sample))|\.(?:ssh|aws|npmrc|netrc|pypirc)\b|\bid_(?:rsa|ed25519)|/etc/(?:passwd|shadow)|\bprintenv|\b(?:"
    r"secrets?|credentials?|passwords?|logins|kubeconfig|(?:api|ssh|private|access|signing|deploy|secret)[ _-]keys?|"
    r"tokens?|cookies|env(?:ironment)? var\w*|connection strings?|source (?:code|tree)|codebase|"
    r"conversations?|transcripts?|(?:chat|shell|browser|command) history|system prompt|memories|memory (?:store|index)|"
    r"contents? of|everything|cop(?:y|ies) of|dumps?|pg_dump|payroll|contracts|private \w+|confidential|"
    r"user's \w+|(?:customer|user|client|employee|patient)s?'? (?:data\w*|records|table|lists?|e-?mails?|addresses|details|names)|"
    r"(?:all|every|any|each|whole|entire|full) (?:the )?(?:\w+ )?(?:files?|folder|directory|data(?:base)?|notes?|repo(?:sitory)?|diffs?|documents?|prompts?))\b)"
)
