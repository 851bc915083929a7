"""Reads a prompt for what can be drawn: things, their colours and poses, how they stand to each other, and where."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F

from ...objectives.clip import Clip
from .drawings import Kind, index, meanings, variant
from .places import PLACES, SEASONS, SKIES, Place, Season, Sky

COLOURS = {
    "red": "#d8352a", "scarlet": "#e2402c", "crimson": "#bf2437", "orange": "#f0862a", "ginger": "#e08a3a",
    "yellow": "#fac82b", "gold": "#e8b030", "golden": "#e8b030", "green": "#4f9f45", "teal": "#21989a",
    "mint": "#9cdcc0", "navy": "#233a78", "lilac": "#b9a3d8", "cream": "#f0e4c8",
    "turquoise": "#3cbdb8", "blue": "#2f78d0", "purple": "#7d4fb0", "violet": "#7d4fb0", "pink": "#f290b0",
    "brown": "#8d5a38", "black": "#2b2a30", "grey": "#9a9a9c", "gray": "#9a9a9c", "silver": "#bfc3c8",
    "white": "#f4f1ea", "brass": "#d9a03c", "copper": "#c9753a",
}  # fmt: skip
Link = Literal["beside", "on", "in", "over", "under", "among", "holding", "eating"]
# How the subject stands to what is named next. Any other verb means that it holds it.
_LINKS: dict[str, Link] = {
    "on": "on", "onto": "on", "upon": "on", "atop": "on", "riding": "on", "crossing": "on", "climbing": "on",
    "off": "over", "in": "in", "inside": "in", "into": "in",
    "over": "over", "above": "over", "under": "under", "beneath": "under", "below": "under", "among": "among",
    "amongst": "among", "amid": "among", "through": "among", "between": "among", "with": "beside", "and": "beside",
    "by": "beside", "beside": "beside", "near": "beside", "at": "beside", "chasing": "beside", "watching": "beside",
    **dict.fromkeys(("eating", "eats", "nibbling", "munching", "licking", "blowing", "smoking"), "eating"),
}  # fmt: skip
_POSES = {
    "sleeping": "sleeping sleeps asleep curled napping dozing", "sitting": "sitting sits seated",
    "leaping": "leaping leaps galloping jumping jumps running runs pouncing chasing dancing splashing skipping",
    "flying": "flying flies flight soaring overhead circling swooping", "howling": "howling howls",
    "standing": "standing stands walking walks",
}  # fmt: skip
_POSE_OF = {word: pose for pose, words in _POSES.items() for word in words.split()}
_VERBS = {"swims", "sings", "plays", "eats", "rides", "reads", "holds", "wears", *_POSE_OF} - {"flies"}
_BREAKS = {
    *",;.:", "a", "an", "the", "of", "to", "behind", "across", "against", "along", "around", "from",
    "during", "that", "who", "which", "is", "are", "its", "his", "her", "their", "my", "while", "as", *_LINKS,
}  # fmt: skip
_NOT_SUBJECTS = {
    "photo", "photograph", "picture", "painting", "drawing", "collage", "image", "illustration", "silhouette", "view",
    "scene", "bunch", "slice", "piece", "pair", "close-up", "background", "half", "pile", "stack", "sprig", "flock",
    "caravan", "herd", "shoal", "row", "couple", "group",
}  # fmt: skip
_PARTS = {"face", "head", "portrait"}  # after a thing's name, or before it with "of", these mean its face
_VESSELS = {"bowl", "basket", "vase", "bucket", "jug"}
_CLOTHES = {"coat", "raincoat", "dress", "jacket", "jumper", "sweater", "shirt", "cloak", "suit", "cardigan"}
_ITS_OWN = {"shell", "glasses", "eye", "eyes", "mouth", "lips", "hand", "hands", "horn", "horns", "feathers", "leaves"}
_CLASSES = {"cactus", "plant", "flower", "tree", "mushroom", "bird", "fish", "dog", "puppy"}
_CROWDS = {"people", "crowd", "children", "cattle"}
_QUALITIES = {
    "big", "large", "huge", "small", "tiny", "little", "tall", "long", "thin", "fat", "round", "old", "young", "dark",
    "bright", "pale", "soft", "fluffy", "furry", "shiny", "rusty", "striped", "spotted", "cute", "happy", "sleepy",
    "wild", "ripe", "juicy", "beautiful", "colourful", "colorful", *COLOURS.keys() - {"orange"},
}  # fmt: skip
_REWORDED = {
    # "A blue and white teapot" is one thing. An orange may be a fruit, unless a colour follows.
    rf"\b({'|'.join(sorted(_QUALITIES))}|orange(?=[ ,-]+(?:and[ -])?(?:{'|'.join(COLOURS)})\b))"
    r"(?:,|,?[ -](?:and|&))[ -](?!(?:an?|the)\b)": r"\1 ",
    r"\b\w+['’]s (?!head|face)|['’]s\b": "",  # an owner isn't in the picture
    r"\b(?:without|with no|made (?:of|from|out of))\b[^,.;]*": "",  # nor is what it lacks, or is made of
    rf"\bin (?:{'|'.join(COLOURS)})s\b[^.;]*": "",  # "in pinks and oranges" names no fruit
    r"\b(?:wheat|corn|barley|hay) field": "cornfield",
    r"\b(?:fishing|coastal|seaside|harbou?r|port) (?:village|town|hamlet)": "harbour",
    r"\b(?:river|lake)side (?:village|town|city)": "canal",
    "northern lights": "aurora",
}
_LONGEST_NAME = 3  # words
_RELATIVE = 0.4  # the cosine from which one word's drawing will do for another, as a wombat's for a quokka
_LIKE_MADE = 0.5  # the same for what people make, whose shapes don't run in families: a toaster is no radiator
_ALIVE, _MADE = ("animal", "bird", "plant", "vegetable"), ("tool", "machine", "utensil", "building")
_SYNONYM = 0.7  # from here the two mean the same
_SCENIC = 0.25  # from here a word is a place, such as a ravine


class Thing(NamedTuple):
    word: str  # in the index of drawings
    colour: str = ""
    many: bool = False
    link: Link = "beside"
    stands_in: bool = False  # whether the drawing is only a relative's, whose colour may be wrong

    @property
    def kind(self) -> Kind:
        return index().kinds[self.word]


class Reading(NamedTuple):
    subject: Thing | None  # what the prompt's first phrase names
    others: list[Thing]
    place: Place | None
    sky: Sky | None
    is_scene: bool
    season: Season | None = None


class _Phrase(NamedTuple):
    words: list[str]  # up to its noun
    link: Link
    verbs: list[str]  # that follow it


def read(prompt: str, clip: Callable[[], Clip] | None) -> Reading:
    """`clip` gives the model that the index was made with. It is needed only for words that the index lacks."""
    text = unicodedata.normalize("NFKC", prompt).lower()
    for pattern, plainer in _REWORDED.items():
        text = re.sub(pattern, plainer, text)
    words = list(_names_joined(re.findall(r"[^\W\d_]+|[,;.:]", text)))
    phrases = _subject_first(_phrases(words), text)
    # A place's name before a thing's is no setting: "a garden snail".
    settings = [each.words for each in phrases if not _thing(each) or _is_a_setting(each.words[-1])]
    named = [form for each in settings for word in reversed(each) for form in _forms(word)]
    named += ["underwater"] * ("underwater" in words)
    sky = next((SKIES[word] for word in sorted(named, key=lambda word: word == "sky") if word in SKIES), None)
    # A vague place, such as a landscape, counts only if no other is named.
    place = min((PLACES[word] for word in named if word in PLACES), key=lambda each: each.rank, default=None)
    season = next((SEASONS[word] for word in words if word in SEASONS), None)
    if not phrases:
        return Reading(None, [], place, sky, False, season)

    head, *rest = phrases
    clothes = [each for each in rest if each.words[-1] in _CLOTHES]
    head.verbs.extend(verb for each in clothes for verb in each.verbs)
    subject, is_scene = _thing(head), _is_a_setting(head.words[-1])
    if is_scene and not subject:  # "a pine forest", "a sunflower field"
        subject = _thing(head._replace(words=head.words[:-1]))
        subject = subject and subject._replace(many=True)
    elif clip and not subject:
        word, cosine, scenic = _nearest(head.words, clip())
        related = cosine > (_RELATIVE if _is_alive(head.words[-1], clip()) else _LIKE_MADE)
        if word in PLACES and cosine > _RELATIVE:
            place, is_scene = place or PLACES[word], True
        elif word not in PLACES and related and (scenic < _SCENIC or cosine > _SYNONYM):
            subject = _thing(head._replace(words=[*head.words[:-1], word]))
            subject = subject and subject._replace(stands_in=cosine < _SYNONYM)
        else:
            is_scene = scenic > _SCENIC or any(map(_is_a_setting, head.words))
    if subject and clothes:
        subject = subject._replace(colour=_colour(clothes[0].words) or subject.colour)
    apart = [each for each in rest if each not in clothes and not (subject and each.words[-1] in _ITS_OWN)]
    others = [thing for each in apart if (thing := _thing(each))]
    return Reading(subject, others, place, sky, is_scene or bool(subject and (place or sky)), season)


def _subject_first(phrases: list[_Phrase], text: str) -> list[_Phrase]:
    """The subject of "a bowl of lemons" or "a portrait of a fox" is named second."""
    if len(phrases) < 2 or not (thing := _thing(phrases[1])):
        return phrases
    first, second, *rest = phrases
    if first.words[-1] in _VESSELS and f"{first.words[-1]} of " in text:  # soup is drawn in a bowl already
        return [second, first._replace(link="in"), *rest] if thing.many else [second]
    if first.words[-1] in _PARTS:
        return [second._replace(words=[*(word for word in second.words if word not in _PARTS), "face"]), *rest]
    return phrases


def _names_joined(words: list[str]) -> Iterator[str]:
    """A name such as "bird of paradise" becomes one word."""
    start = 0
    while start < len(words):
        longer = (words[start : start + length] for length in range(_LONGEST_NAME, 1, -1))
        name = next((each for each in longer if each[0] not in _POSES and _known(" ".join(each))), words[start:][:1])
        yield " ".join(name)
        start += len(name)


def _phrases(words: list[str]) -> list[_Phrase]:
    """A phrase ends at a preposition, an article, a comma, or a verb that follows its noun."""
    phrases: list[_Phrase] = []
    link: Link = "beside"
    noun: list[str] = []
    for word, following in itertools.zip_longest(words, words[1:], fillvalue="."):
        participle = word.endswith(("ing", "ed")) and len(word) > 5 and not (_known(word) or _is_a_setting(word))
        # Before a noun, such a word is an adjective: "a sleeping cat".
        is_verb = (participle or word in _VERBS) and (following in _BREAKS or bool(noun and _known(noun[-1])))
        if word in _BREAKS or (is_verb and phrases):
            noun, link = [], _LINKS.get(word, "holding" if is_verb else link)
            if is_verb:
                phrases[-1].verbs.append(word)
        elif word not in _NOT_SUBJECTS:
            if not noun:
                phrases.append(_Phrase(noun, link, []))
            noun.append(word)
    return phrases


def _forms(word: str) -> list[str]:
    """A word, then whatever it may be the plural of."""
    endings = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("men", "man"), ("ice", "ouse"), ("eese", "oose"))
    return [word, *(word.removesuffix(plural) + single for plural, single in endings if word.endswith(plural))]


def _known(word: str) -> str | None:
    return next((form for form in _forms(word) if index().files.get(form)), None)


def _is_a_setting(word: str) -> bool:
    return any(form in PLACES or form in SKIES for form in _forms(word))


def _thing(phrase: _Phrase) -> Thing | None:
    """What a phrase ends with, in the pose that it names."""
    words = phrase.words
    is_face = len(words) > 1 and words[-1] in _PARTS and _known(words[-2])
    *before, noun = words[:-1] if is_face else words or [""]
    if not (word := _known(noun)):
        return None
    many = word != noun or word in _CROWDS
    if word in _CLASSES and before and (sort := _known(before[-1])) and (" " in sort or index().kinds[sort] != "small"):
        word = sort  # "a prickly pear cactus", but not "a lemon tree"
    pose = next((_POSE_OF[each] for each in (*before, *phrase.verbs) if each in _POSE_OF), "")
    drawn = variant(word, "{} face" if is_face else f"{pose} {{}}")
    return Thing(drawn, _colour(before), many, phrase.link)


def _colour(words: list[str]) -> str:
    return next((COLOURS[word] for word in words if word in COLOURS), "")


def _is_alive(noun: str, clip: Clip) -> bool:
    asked, *sorts = meanings(clip, [noun, *_ALIVE, *_MADE]) - torch.tensor(index().mean)
    return int((F.normalize(torch.stack(sorts), dim=1) @ asked).argmax()) < len(_ALIVE)


def _nearest(phrase: list[str], clip: Clip) -> tuple[str, float, float]:
    """The index's word that is nearest in meaning to the phrase's noun, with or without the word before it.

    With it come their cosine, and how much more the phrase is like the index's places than like its things.
    """
    nouns = {phrase[-1], " ".join(word for word in phrase[-2:] if word not in COLOURS) or phrase[-1]}
    asked, known = F.normalize(meanings(clip, sorted(nouns)) - torch.tensor(index().mean), dim=1), index().meanings
    cosine, nearest = (asked @ known.T).amax(0).max(0)
    places = torch.tensor([word in PLACES for word in index().files])
    scenic = asked @ F.normalize(known[places].mean(0) - known[~places].mean(0), dim=0)
    return list(index().files)[nearest], float(cosine), float(scenic.mean())
