"""Made-up texts in several languages, each on two themes."""
# ruff: noqa: RUF001

import random

import pytest

# For each language: a sentence with gaps for three nouns, and the nouns of each theme.
WRITING = {
    "english": (
        "The {} is with the {}, and it was not for a {} that they have been there.",
        ["oven butter flour sugar dough yeast", "goal striker referee league penalty stadium"],
    ),
    "german": (
        "Der {} ist mit dem {}, und es war nicht für eine {}, dass sie auch dort sind.",
        ["ofen butter mehl zucker teig hefe", "tor stürmer trainer liga elfmeter stadion"],
    ),
    "french": (
        "Le {} est avec la {}, et ce n'est pas pour une {} qu'ils sont dans les deux.",
        ["four beurre farine sucre pâte levure", "gardien arbitre ligue ballon match stade"],
    ),
    "russian": (
        "Это {} и {}, но не для того, чтобы {} был у них за всем этим.",
        ["печь масло мука сахар тесто дрожжи", "гол вратарь судья лига пенальти стадион"],
    ),
    "hindi": (
        "यह {} और {} के साथ है लेकिन वह {} में नहीं था",
        ["मक्खन आटा चीनी रोटी तंदूर खमीर", "गेंद खिलाड़ी मैदान कप्तान रेफरी मुकाबला"],
    ),
    "chinese": (
        "我们的{}和他们的{}都是因为这个{}而已。",
        ["烤箱 黄油 面粉 白糖 面包 酵母", "足球 前锋 裁判 联赛 点球 教练"],
    ),
    "japanese": (
        "この{}は{}ではなく、その{}について聞いたものです。",
        ["バター 小麦粉 砂糖 生地 酵母 牛乳", "サッカー 審判 監督 試合 選手 優勝"],
    ),
}


@pytest.fixture(scope="session")
def write():
    """`write("german", "french")` gives texts, their themes' numbers, and each theme's nouns."""

    def texts_in(*languages, each=20, seed=0):
        draw, texts, nouns = random.Random(seed).sample, [], []
        for sentence, themes in map(WRITING.get, languages):
            for theme in map(str.split, themes):
                texts += [sentence.format(*draw(theme, 3)) for _ in range(each)]
                nouns.append(set(theme))
        return texts, [at // each for at in range(len(texts))], nouns

    return texts_in
