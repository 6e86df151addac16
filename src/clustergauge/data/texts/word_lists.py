"""The stop words of each language."""

import functools
import unicodedata

ENGLISH = "english"
# The lists of `stop_words` serve first, as those of `stopwordsiso` hold common nouns too, such as
# the Russian for "war" and "money". For these languages the former has no list, or a poor one.
_FROM_ISO = {
    "bengali": "bn",
    "chinese": "zh",
    "croatian": "hr",
    "danish": "da",
    "dutch": "nl",
    "german": "de",
    "greek": "el",
    "hebrew": "he",
    "japanese": "ja",
    "latvian": "lv",
    "lithuanian": "lt",
    "slovenian": "sl",
    "tagalog": "tl",
    "thai": "th",
    "turkish": "tr",
    "urdu": "ur",
}

# The Glasgow Information Retrieval Group's list, as scikit-learn (BSD licence) has it. Importing
# it from there would take longer than splitting most corpora does.
_ENGLISH = """
    a about above across after afterwards again against all almost alone along already also although
    always am among amongst amoungst amount an and another any anyhow anyone anything anyway
    anywhere are around as at back be became because become becomes becoming been before beforehand
    behind being below beside besides between beyond bill both bottom but by call can cannot cant co
    con could couldnt cry de describe detail do done down due during each eg eight either eleven
    else elsewhere empty enough etc even ever every everyone everything everywhere except few
    fifteen fifty fill find fire first five for former formerly forty found four from front full
    further get give go had has hasnt have he hence her here hereafter hereby herein hereupon hers
    herself him himself his how however hundred i ie if in inc indeed interest into is it its itself
    keep last latter latterly least less ltd made many may me meanwhile might mill mine more
    moreover most mostly move much must my myself name namely neither never nevertheless next nine
    no nobody none noone nor not nothing now nowhere of off often on once one only onto or other
    others otherwise our ours ourselves out over own part per perhaps please put rather re same see
    seem seemed seeming seems serious several she should show side since sincere six sixty so some
    somehow someone something sometime sometimes somewhere still such system take ten than that the
    their them themselves then thence there thereafter thereby therefore therein thereupon these
    they thick thin third this those though three through throughout thru thus to together too top
    toward towards twelve twenty two un under until up upon us very via was we well were what
    whatever when whence whenever where whereafter whereas whereby wherein whereupon wherever
    whether which while whither who whoever whole whom whose why will with within without would yet
    you your yours yourself yourselves
"""


def languages_by_code() -> dict[str, str]:
    import stop_words

    names = stop_words.LANGUAGE_MAPPING | {code: name for name, code in _FROM_ISO.items()}
    return dict(sorted(names.items(), key=lambda pair: pair[1]))


@functools.cache
def words_of(language: str) -> frozenset[str]:
    """As the tokeniser spells them, which makes "qu" of "qu'"."""
    if language == ENGLISH:
        return frozenset(_ENGLISH.split())
    import stop_words
    import stopwordsiso

    code = _FROM_ISO.get(language)
    entries = stopwordsiso.stopwords(code) if code else stop_words.get_stop_words(language)
    spelled = (unicodedata.normalize("NFC", entry.strip("\ufeff' ").lower()) for entry in entries)
    return frozenset(word for word in spelled if word and " " not in word)
