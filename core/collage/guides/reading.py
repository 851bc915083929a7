"""Reads a prompt for what can be drawn: things, their colours, a place and a sky."""

import re
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F

from ...objectives.clip import Clip
from .drawings import index, meanings
from .places import PLACES, SEASONS, SKIES, Place, Season, Sky

_COLOURS = {
    "red": "#d8352a", "scarlet": "#e2402c", "crimson": "#bf2437", "orange": "#f0862a", "ginger": "#e08a3a",
    "yellow": "#fac82b", "gold": "#e8b030", "golden": "#e8b030", "green": "#4f9f45", "teal": "#21989a",
    "turquoise": "#3cbdb8", "blue": "#2f78d0", "purple": "#7d4fb0", "violet": "#7d4fb0", "pink": "#f290b0",
    "brown": "#8d5a38", "black": "#2b2a30", "grey": "#9a9a9c", "gray": "#9a9a9c", "silver": "#bfc3c8",
    "white": "#f4f1ea",
}  # fmt: skip
# A phrase ends before a preposition, a conjunction, a comma, a new article, or a participle that follows its noun.
_BREAKS = re.compile(
    r"[,;.:]|\b(?:a|an|the|and|with|without|of|in|on|at|by|to|over|under|above|below|beneath|behind|beside|near|"
    r"through|across|against|along|among|around|between|into|inside|from|during|that|who|which|is|are|made|its|his|her)\b"
)
_NOT_SUBJECTS = {
    "photo", "photograph", "picture", "painting", "drawing", "collage", "image", "illustration", "silhouette", "view",
    "scene", "bunch", "slice", "piece", "pair", "close-up", "background",
}  # fmt: skip
_VERBS = {"sleeps", "sits", "runs", "jumps", "swims", "stands", "walks", "sings", "plays", "eats", "rides", "asleep"}
_PARTS = {"face", "head", "portrait"}  # after a thing's name, these still mean that thing
# The cosine from which two words mean the same. Under it lie mere relatives, such as a pangolin and a badger.
_SAME_THING, _SAME_PLACE = 0.5, 0.45
_SYNONYM = 0.7  # from here a building is still a thing
_SCENIC = 0.25  # from here a word is a place, such as a swamp or a glacier


class Thing(NamedTuple):
    word: str  # in the index of drawings
    colour: str
    many: bool


class Reading(NamedTuple):
    subject: Thing | None  # what the prompt's first phrase names
    others: list[Thing]
    place: Place | None
    sky: Sky | None
    is_scene: bool
    season: Season | None = None


def read(prompt: str, clip: Callable[[], Clip] | None) -> Reading:
    """`clip` gives the model that the index was made with. It is needed only for words that the index lacks."""
    text = re.sub(r"['’]s\b", "", prompt.lower())
    phrases = [words for part in _BREAKS.split(text) if (words := _noun_phrase(re.findall(r"[^\W\d_]+", part)))]
    while len(phrases) > 1 and phrases[0][-1] in _PARTS and _thing(phrases[1]):  # "a portrait of a fox"
        del phrases[0]
    words = [form for word in re.findall(r"\w+", text) for form in _forms(word)]
    sky = next((SKIES[word] for word in words if word in SKIES), None)
    # A vague place, such as a landscape, counts only if no other is named.
    place = min((PLACES[word] for word in words if word in PLACES), key=lambda each: each.rank, default=None)
    if not phrases:
        return Reading(None, [], place, sky, bool(place or sky))

    head, others = phrases[0], [thing for phrase in phrases[1:] if (thing := _thing(phrase))]
    subject = _thing(head) or (_thing(head[:-1]) if head[-1] in _VERBS else None)
    is_scene = "underwater" in head or any(form in PLACES or form in SKIES for form in _forms(head[-1]))
    if clip and not subject and not is_scene:
        word, cosine, scenic = _nearest(head, clip())
        if word in PLACES and cosine > _SAME_PLACE:
            place, is_scene = place or PLACES[word], True
        elif word not in PLACES and cosine > _SAME_THING and (scenic < _SCENIC or cosine > _SYNONYM):
            subject = Thing(word, _colour(head), head[-1].endswith("s"))
        else:
            is_scene = scenic > _SCENIC or any(word in PLACES or word in SKIES for word in head)
    season = next((SEASONS[word] for word in words if word in SEASONS), None)
    return Reading(subject, others, place, sky, is_scene or bool(subject and subject.many and place), season)


def _noun_phrase(words: list[str]) -> list[str]:
    """The words up to the noun: "red fox" of "red fox leaping high"."""
    for end, word in enumerate(words[1:], 1):
        if word.endswith(("ing", "ed")) and len(word) > 5 and word not in index().files and _thing(words[:end]):
            return words[:end]
    while len(words) > 1 and words[-1].endswith("ing") and not {words[-1]} & {*index().files, *SKIES, "duckling"}:
        words = words[:-1]
    return [word for word in words if word not in _NOT_SUBJECTS]


def _forms(word: str) -> list[str]:
    """A word, then whatever it may be the plural of."""
    endings = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("men", "man"), ("ice", "ouse"), ("eese", "oose"))
    return [word, *(word.removesuffix(plural) + single for plural, single in endings if word.endswith(plural))]


def _thing(phrase: list[str]) -> Thing | None:
    """The longest name in the index that the phrase ends with."""
    for start in range(len(phrase)):
        if start and start == len(phrase) - 1 and phrase[-1] in _PARTS and (whole := _thing(phrase[:-1])):
            return whole
        for form in _forms(phrase[-1]):
            if index().files.get(word := " ".join([*phrase[start:-1], form])):
                return Thing(word, _colour(phrase[:start]), form != phrase[-1])
    return None


def _colour(words: list[str]) -> str:
    return next((_COLOURS[word] for word in words if word in _COLOURS), "")


def _nearest(phrase: list[str], clip: Clip) -> tuple[str, float, float]:
    """The index's word that is nearest in meaning to the phrase's noun, with or without the word before it.

    With it come their cosine, and how much more the phrase is like the index's places than like its things.
    """
    nouns = {phrase[-1], " ".join(word for word in phrase[-2:] if word not in _COLOURS) or phrase[-1]}
    # Less their mean, or every vague word would be near to every other.
    mean = index().meanings.mean(0)
    asked, known = (F.normalize(each - mean, dim=1) for each in (meanings(clip, sorted(nouns)), index().meanings))
    cosine, nearest = (asked @ known.T).amax(0).max(0)
    places = torch.tensor([word in PLACES for word in index().files])
    scenic = asked @ F.normalize(known[places].mean(0) - known[~places].mean(0), dim=0)
    return list(index().files)[nearest], float(cosine), float(scenic.mean())
