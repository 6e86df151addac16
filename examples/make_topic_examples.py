"""Writes topics.txt, corpus.txt, corpus_labels.txt and reference.txt beside this file.

All of it is made up: the documents are sentence templates filled with random words of six themes.
Six topics are those themes. Four more are planted faults: a near copy, random words, the
commonest words, and the footer that every seventh document of the corpus ends with.
"""

import random
from pathlib import Path

THEMES = {
    "cooking": "oven flour butter recipe dough sugar pan sauce onion garlic bread salt pepper "
    "kitchen lemon cream pastry soup spoon olive_oil basil rice honey cheese",
    "football": "goal match striker league coach penalty keeper season referee defender pitch "
    "stadium midfield trophy fans free_kick corner captain transfer tackle derby whistle bench cup",
    "gardening": "soil seeds compost roses garden roots weeds tomatoes shade hedge spade frost "
    "greenhouse bulbs lawn mulch seedlings watering_can shrubs pots slugs blossom beans trellis",
    "astronomy": "telescope orbit planet galaxy comet stars moon eclipse nebula asteroid gravity "
    "observatory black_hole mars jupiter probe crater meteor horizon lens supernova dust sun rings",
    "banking": "loan bank mortgage savings credit inflation interest_rate debt bonds account "
    "deposit lender shares pension budget currency tax profit fees cash audit risk fund broker",
    "music": "guitar melody concert album chorus drums singer rhythm piano band lyrics violin "
    "orchestra stage bass tempo studio choir sheet_music chords encore song trumpet tour",
}
SENTENCES = [
    "The {} and the {} were all that we talked about, until the {} came up.",
    "It is hard to think of a {} without the {}.",
    "We looked at the {}, the {} and a {} in one afternoon.",
    "A friend said that the {} matters more than the {} or the {}.",
    "In the end it was the {} that made the {} work.",
    "Nobody in the room had seen a {} next to a {} and a {}.",
    "Start with the {}, and leave the {} to the last.",
    "There is a lot to say about {}, {} and {}.",
]
FOOTER = "To unsubscribe from this newsletter, click preferences below. Copyright reserved; "
FOOTER += "privacy policy applies."
PLANTED = [
    "goal striker match coach league keeper penalty referee pitch trophy fans derby",
    "butter orbit lawn credit violin referee soup comet hedge pension choir bench",
    "the a and to that in of it we is at was",
    "unsubscribe newsletter click preferences below copyright reserved privacy policy applies",
]


def write_documents(draw, count):
    words = {name: [w.replace("_", " ") for w in text.split()] for name, text in THEMES.items()}
    weights = [1 / (rank + 6) for rank in range(24)]
    for _ in range(count):
        theme = draw.choice(list(words))
        sentences = []
        for sentence in draw.sample(SENTENCES, draw.randint(4, 6)):
            source = theme if draw.random() < 0.85 else draw.choice(list(words))
            chosen = dict.fromkeys(draw.choices(words[source], weights, k=20))
            sentences.append(sentence.format(*chosen))
        yield theme, " ".join(sentences)


def main():
    draw = random.Random(0)
    labels, corpus = zip(*write_documents(draw, 280), strict=True)
    files = {
        "topics.txt": [" ".join(text.split()[:20]) for text in THEMES.values()] + PLANTED,
        "corpus.txt": [f"{text} {FOOTER}" if n % 7 == 0 else text for n, text in enumerate(corpus)],
        "corpus_labels.txt": labels,
        "reference.txt": [text for _, text in write_documents(draw, 280)],
    }
    for name, lines in files.items():
        Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
