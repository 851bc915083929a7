"""Packs cut-outs into a guide, one at a time, each where it does the most good.

A piece gains by filling gaps and by matching the guide's colour better than what it covers. It pays for spilling
over the outline, for hiding other pieces, and for being used often. So large pieces take the broad forms, and small
ones the edges and the features. The last few go underneath, to close the gaps.

Each choice depends on the one before, so this runs on the CPU whatever the device.
"""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Patch
from ..imaging.masks import box_around
from ..imaging.pictures import blur, resize, scaled, size_of
from ..objectives.dirdist import direction_field, orientation
from ..runtime.studio import Studio
from .constraints import Constraints
from .guides.guide import Guide, opponent
from .guides.layers import Layer
from .sampler import Sampler
from .thumbnails import COARSE, pixel_centres

_SIDE, _BANNER = 352, 1.8  # px of a layer's long side at most, which grows for one more oblong than that
_LARGEST, _LEAST_SIDE = 22, 64  # px that are enough for the radius of the largest pieces; and the least long side
_MARGIN = 0.1  # around a layer
_MOST_CUTOUTS = 256  # compared for one piece
_ANGLES, _LENGTHS = 14, (0.85, 1.1, 1.4, 1.8, 2.4)  # tried at each place; lengths are in radii of the room there
_WANDER, _OVERSIZE, _MOST_OVERSIZE = (
    0.3,
    1.5,
    1.15,
)  # in such radii: a centre's stray; a piece's size, and the largest's
_UNDERNEATH = 0.14  # the least share of a set count of pieces that close gaps
_FOR_FEATURES = 0.65  # one size smaller than the rest is kept for features
_ALWAYS_LAID = 600  # pieces, even after a stop: they take a second or two, and fewer make no picture
_AT_ONCE = 6  # places taken from one survey
# Gains and prices, in squared error for each pixel.
_SPILL, _GAP, _GAP_AT_OUTLINE = 0.35, 0.045, 0.1
_HIDING, _BURYING = 0.024, 0.9  # covering a piece at all, and covering one that has little left to show
_REUSE, _TWIN, _ALONG_FORMS = 0.006, 0.006, 0.008
_MUDDY = 5.0  # how much more it costs to darken a yellow, which the eye then takes for olive
_CALM_FROM = 0.6  # the weight from which a cut-out's own texture counts against it
_PATIENCE, _PARDON = 25, 3  # packing ends after so many places gain nothing; each success forgives a few
_FEATURE, _RESERVE = 0.6, 1.3  # the focus that marks a feature, and how much more of a cut-out those may use
_LEAST_GAIN = 0.1  # times the square of the smallest radius; a piece that gains less is clutter
_BARE = 0.07  # the share of a shape that the pieces underneath can be left to fill
_VISIBLE = 0.76  # the share of a piece under which it starts to be buried
_NEARLY = 0.005  # in squared error for each pixel: how much worse than a piece its runner-up may be


class Packing(NamedTuple):
    """Pieces, and for each another that would do nearly as well. Where none would, that is the piece itself."""

    patches: Tensor
    sources: Tensor
    others: Tensor
    other_sources: Tensor


class Poses(NamedTuple):
    centres: Tensor
    sizes: Tensor
    angles: Tensor


class Trial(NamedTuple):
    """How each cut-out does in each pose, as tables `[tries, S]`."""

    poses: Poses
    score: Tensor
    outline: Tensor  # what its outline alone gains, for each pixel of its thumbnail
    light: Tensor


class Packer:
    """Maps are `[H, W]`, and places are complex numbers in px."""

    def __init__(
        self, sampler: Sampler, constraints: Constraints, layer: Layer, level: int, rng: torch.Generator
    ) -> None:
        """`layer` is the task's at that `level`. Only the part of the canvas that it lies on is mapped."""
        self._sampler, self._constraints, self._rng, self._role = sampler, constraints, rng, layer.role
        self._cutouts, self._points = sampler.thumbnails, pixel_centres(COARSE)
        self._whole, self._box = size_of(layer.guide.alpha), box_around(layer.guide.alpha, _MARGIN)
        own, largest = size_of(layer.guide.alpha[self._box]), sampler.largest_radii[level] * max(self._whole)
        side = _SIDE * math.sqrt(max(max(own) / min(own) / _BANNER, 1))
        zoom = min(side / max(own), max(_LARGEST / largest, _LEAST_SIDE / max(own)))
        self._size = scaled(own, zoom)
        self._guide = guide = Guide(*(resize(part[self._box].cpu(), self._size) for part in layer.guide))
        self._scale = zoom * max(self._whole)  # px of the canvas's long side
        self._corner = complex(self._box[2].start, self._box[1].start) * zoom
        # The freer the tint, the less a cut-out's own hue matters.
        hue = layer.role.hue * (1 - 0.8 * constraints.hue_freedom)
        self._hues = torch.tensor([[1], [hue], [hue]]) * (not sampler.task.any_colour)
        self._target = opponent(guide.colour)[0] * self._hues[..., None]
        whole = sampler.task.guide or layer.guide
        self._room = zoom**2 * math.prod(self._whole) * float(whole.alpha.mean())
        self._weight, self._inside = guide.weight[0, 0], guide.alpha[0, 0]
        near_outline = (4 * (1 - blur(guide.alpha, 2.5))).clamp(0, 1)[0, 0]
        self._gap = self._inside * (_GAP + _GAP_AT_OUTLINE * near_outline) * self._weight.sqrt() * layer.role.outline
        forms = torch.cat([guide.colour * guide.alpha, 2 * guide.alpha], 1)
        self._flow = orientation(direction_field(forms, max(self._size) / 25), 1e-6).doubled[0]
        self._flow = self._flow + torch.tensor([layer.role.level, 0])[:, None, None]
        self._colours = self._cutouts.colour * self._hues * self._cutouts.alpha[:, None]
        self._powers = (self._cutouts.colour * self._colours * self._hues).sum(1)

        red, green, blue = self._cutouts.mean.T
        self._muddy = _MUDDY * (2 * (green - blue) - (red - green).abs()).clamp(0, 1)

        variety = sampler.settings.variety**layer.role.variety
        steps = max(round(2 * math.log2(variety)), 0)
        self._radii = [zoom * largest * variety ** (-step / max(steps, 1)) for step in range(steps + 1)]
        self._natural_sizes = sampler.natural_sizes.cpu() * self._scale if sampler.settings.natural_sizes else None
        self._radii.append(self._radii[-1] * _FOR_FEATURES)
        moments = torch.cat([self._weight * self._target, self._weight[None]])
        sums = [self._around(moments, radius) for radius in self._radii]
        self._explained = torch.stack([each[:3].square().sum(0) / each[3].clamp(min=1e-3) for each in sums])

    def _around(self, maps: Tensor, radius: float) -> Tensor:
        """About the mean over a disc."""
        return blur(maps[None], 0.5 * radius)[0]

    def pack(self, count: int, exactly: bool, picture: Tensor, cover: Tensor, used: Packing, studio: Studio) -> Packing:
        """New pieces, to go with those `used` already, which give this picture and cover.

        There are `count` of them, or unless `exactly` as few as still gain anything. A stop may leave fewer.
        """
        picture, cover = (resize(resize(each.cpu(), self._whole)[self._box], self._size) for each in (picture, cover))
        self._cover, self._exactly = cover[0, 0].clone(), exactly
        seen = opponent(picture)[0] * self._hues[..., None]
        self._error = self._cover * self._weight * (seen - self._target).square().sum(0)
        self._owner = torch.full(self._size, count)  # the piece that shows at each pixel
        self._areas, self._places = torch.full((count + 1,), 1e-3), torch.zeros(count, dtype=torch.complex64)
        self._uses = torch.bincount(used.sources, minlength=len(self._colours)).float()
        areas = (2 * self._scale * used.patches[:, Patch.SIZE]) ** 2 * self._cutouts.alpha[used.sources].mean(1)
        self._shown = torch.zeros_like(self._uses).index_add_(0, used.sources, areas)
        self._expected = self._sampler.task.count * (1 if exactly else 0.7)
        self._sources, self._other_sources = torch.zeros(2, count, dtype=torch.int64)
        patches = torch.zeros(count, 2, Patch.COLUMNS)  # each piece, and its runner-up
        # Where the count is set, pieces run out before the gaps do.
        underneath, done = self._role.underneath * self._sampler.task.fills_gaps, 0
        underneath = max(underneath, _UNDERNEATH) if exactly and underneath else underneath
        for under in (False, True):
            end = min(round(done / (1 - underneath)), count) if under else count - int(underneath * count)
            end = count if under and exactly else end
            self._tried, failures = torch.zeros(len(self._radii), *self._size), 0
            while (
                done < end
                and (exactly or not done or failures < _PATIENCE)
                and not (done > _ALWAYS_LAID and studio.stopping())
            ):
                studio.report(done / count, note="packing")
                worth, weight = self._worth(under, 1 - done / end)
                if not (places := self._survey(worth, under, min(_AT_ONCE, end - done))):
                    break
                for place, level in places:
                    forced = failures >= _PATIENCE
                    patch = self._place(done, place, self._radii[level], worth, weight, under, forced)
                    if patch is None:
                        self._tried[(level, *self._window(place, self._radii[level]))] = 1
                        failures += 1
                        continue
                    patch[:, Patch.ORDER] = 0.1 * (1 - done / count) if under else 0.2 + 0.6 * done / count
                    patches[done], done, failures = patch, done + 1, failures if forced else max(failures - _PARDON, 0)
        return Packing(patches[:done, 0], self._sources[:done], patches[:done, 1], self._other_sources[:done])

    def _worth(self, under: bool, left: float) -> tuple[Tensor, Tensor]:
        """What covering each pixel with black would gain, and how much a better colour would count there."""
        bare = 1 - self._cover
        spill = _SPILL * self._role.outline**0.6 * (1 - self._inside) * (1 - 0.7 * self._cover)
        if under:
            weight = self._weight * bare
            return bare * (4 * self._gap) - spill - weight * self._target.square().sum(0), weight
        visible = torch.bincount(self._owner.flatten(), minlength=len(self._areas)) / self._areas
        price = (
            (_HIDING + _BURYING * (_VISIBLE - visible).clamp(min=0))[self._owner] * self._cover * self._weight.sqrt()
        )
        # When the share of pieces `left` runs low beside what is bare, filling comes before detail.
        urgency = (float((bare * self._inside).sum() / self._inside.sum()) / (_BARE + left / 2)) ** 3
        gain = self._error + bare * self._gap * (max(urgency, 1) if left < 0.5 else 1)
        return gain - spill - price - self._weight * self._target.square().sum(0), self._weight

    def _survey(self, worth: Tensor, under: bool, count: int) -> list[tuple[complex, int]]:
        """The places and sizes at which a disc of the best colour would gain most, apart from each other."""
        worth = (1 - self._cover) * self._gap - 0.02 * (1 - self._inside) if under else worth
        gains = torch.cat([self._around(worth[None], radius) for radius in self._radii])
        if not under:
            gains += self._explained
            gains[-1] -= 1e3 * (self._guide.focus[0, 0] < _FEATURE)
        outside = self._inside < 0.5 * self._inside.max()
        # Where nothing gains, the smallest piece loses least.
        areas = torch.tensor(self._radii)[:, None, None] ** (1 if under else 2)
        best, levels = ((gains - self._tried - 2.0 * outside) * areas).max(0)
        found: list[tuple[complex, int]] = []
        first = float(best.max())
        for _ in range(count):
            row, column = divmod(int(best.argmax()), self._size[1])
            if found and best[row, column] < first - 0.5 * abs(first):
                break
            place, level = complex(column + 0.5, row + 0.5), int(levels[row, column])
            found.append((place, level))
            best[self._window(place, 3 * self._radii[level])] = -math.inf
        return found

    def _window(self, place: complex, reach: float) -> tuple[slice, slice]:
        rows, columns = (slice(max(int(at - reach), 0), int(at + reach) + 1) for at in (place.imag, place.real))
        return rows, columns

    def _read(self, maps: Tensor, points: Tensor) -> Tensor:
        """`[C, tries, K]`. Past the canvas there is nothing to gain or lose."""
        grid = torch.view_as_real(points) * torch.tensor([2 / side for side in self._size[::-1]]) - 1
        return F.grid_sample(maps[None], grid[None], align_corners=False)[0]

    def _place(
        self, row: int, place: complex, radius: float, worth: Tensor, weight: Tensor, under: bool, forced: bool
    ) -> Tensor | None:
        """Try every cut-out in many poses near the place, and paste the best, if it is worth it or `forced`.

        The result is `[2, Patch.COLUMNS]`: the piece, and its runner-up.
        """
        shuffled = torch.randperm(len(self._colours), generator=self._rng)
        left = shuffled[self._uses[shuffled] < (self._sampler.settings.repeats or math.inf)]
        some = (left if len(left) else shuffled)[:_MOST_CUTOUTS]  # resumed patches may have used more than their share
        maps = torch.cat([worth[None], weight[None], weight * self._target])
        (centres, sizes, angles), score, outline, light = self._search(row, place, radius, some, maps)
        poses, pixel_area = torch.polar(sizes, angles), (2 * sizes[:, None] / COARSE) ** 2
        pose, choice = divmod(int(score.argmax()), len(some))
        if not (forced or under) and outline[pose, choice] * pixel_area[pose] < _LEAST_GAIN * self._radii[-2] ** 2:
            return None
        tries = [(pose, choice)] * 2
        if self._guide.focus[0, 0, int(place.imag), int(place.real)] < _FEATURE:
            least = score[pose, choice] - _NEARLY * pixel_area[pose, 0] * self._cutouts.alpha[some[choice]].sum()
            score[:, choice] = -math.inf
            if score.max() > least:
                tries[1] = divmod(int(score.argmax()), len(some))
        poses_of, choices = torch.tensor(tries).T
        self._other_sources[row] = some[choices[1]]
        wanted = self._paste(row, int(some[choice]), complex(centres[pose]), complex(poses[pose]), under)

        patches = torch.zeros(2, Patch.COLUMNS)
        patches[:, : Patch.ANGLE] = torch.view_as_real(centres[poses_of] + self._corner) / self._scale
        patches[:, Patch.ANGLE], patches[:, Patch.SIZE] = angles[poses_of], sizes[poses_of] / self._scale
        if self._natural_sizes is not None:  # to the last bit, whatever the layer's scale
            patches[:, Patch.SIZE] = self._sampler.natural_sizes.cpu()[some[choices]]
        patches[:, Patch.TINT] = self._tints(wanted, some[choices], light[poses_of, choices, None])
        patches[:, Patch.SATURATION] = 1
        return patches

    def _search(self, row: int, place: complex, radius: float, some: Tensor, maps: Tensor) -> Trial:
        return self._trial(self._poses(place, radius, some), row, place, radius, some, maps)

    def _trial(self, poses: Poses, row: int, place: complex, radius: float, some: Tensor, maps: Tensor) -> Trial:
        centres, sizes, angles = poses
        seen = self._read(maps, centres[:, None] + torch.polar(sizes, angles)[:, None] * self._points)
        flow = torch.complex(*self._flow[:, int(place.imag), int(place.real)]) * (-2j * angles).exp()
        along = torch.view_as_real(flow) @ self._cutouts.axis[some].T
        outline, gain, light = self._gains(seen, some, self._prices(row, place, radius)[some] - _ALONG_FORMS * along)
        score = (gain * (2 * sizes[:, None] / COARSE) ** 2).double() - self._bars(place, radius, sizes, some)
        return Trial(poses, score, outline, light)

    def _tints(self, wanted: Tensor, sources: Tensor, light: Tensor) -> Tensor:
        free = (wanted / self._cutouts.mean[sources].clamp(min=0.02)).clamp(*self._constraints.tints())
        return light + self._constraints.hue_freedom * (free - light) * (not self._constraints.keeps_hue)

    def _poses(self, place: complex, radius: float, some: Tensor) -> Poses:
        tries = torch.arange(_ANGLES * len(_LENGTHS))
        turn, far, around, longer = torch.rand(4, len(tries), generator=self._rng)
        sizes = radius * torch.tensor(_LENGTHS).repeat_interleave(_ANGLES) * (0.9 + 0.2 * longer)
        if self._natural_sizes is not None:
            sizes = self._natural_sizes[some[tries % len(some)]]
        angles = (2 * (tries % _ANGLES + turn) / _ANGLES - 1) * self._sampler.tilt
        return Poses(place + torch.polar(_WANDER * radius * far, math.tau * around), sizes, angles)

    def _gains(self, seen: Tensor, some: Tensor, price: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`[tries, S]`: what each outline gains in one ideal colour, what the cut-out itself gains, and its light."""
        worth, weight, wanted, alpha = seen[0], seen[1], seen[2:], self._cutouts.alpha[some]
        overlap = wanted.transpose(0, 1).flatten(1) @ self._colours[some].flatten(1).T
        power = weight @ self._powers[some].T + 1e-6
        light = (overlap / power).clamp(*self._constraints.tints(self._role.darkest))  # least squares
        mass = weight @ alpha.T + 1e-6
        ideal, unweighted = (wanted @ alpha.T).square().sum(0) / mass, (alpha.sum(1) + 1e-6) / mass
        texture = self._hues[0] * light.square() * self._cutouts.busyness[some]
        shortfall = (
            (ideal - light * (2 * overlap - light * power)) / mass
            + self._role.calm
            * texture
            * (1 - _CALM_FROM * unweighted).clamp(min=0)  # skin must be calm for an eye to show
            + (price + self._role.reshading * light.log().square() * (1 + self._muddy[some] * (light < 1)))
            * unweighted.clamp(max=1)
        )
        outline = worth @ alpha.T + ideal
        # It counts only against the others on offer, or a colour that the library lacks would be left bare.
        return outline, outline - (shortfall - shortfall.amin(1).median()) * mass, light

    def _bars(self, place: complex, radius: float, sizes: Tensor, some: Tensor) -> Tensor:
        """`[tries, S]`: penalties that outweigh any gain. If every choice breaks a rule, the least strict gives way."""
        # The last uses of a cut-out are kept for features, which are laid late and need the best.
        on_a_feature = self._guide.focus[0, 0, int(place.imag), int(place.real)] > _FEATURE / 2
        allowance = max(_RESERVE * float(on_a_feature), self._role.allowance)
        place += self._corner
        point = torch.tensor([place.real, place.imag], device=self._sampler.rng.device) / self._scale
        too_common, out_of_region = (
            self._shares() >= allowance * self._sampler.most_share,
            ~self._sampler.allowed(point),
        )
        bars = (1e5 * too_common + 1e7 * out_of_region.cpu())[some].double()
        if self._natural_sizes is not None:
            return bars + 1e9 * (sizes[:, None] != self._natural_sizes[some])
        areas = (2 * sizes[:, None] / COARSE) ** 2 * self._cutouts.alpha[some].sum(1)
        room = math.pi * min(_OVERSIZE * radius, _MOST_OVERSIZE * self._radii[0]) ** 2
        return bars + 1e3 * (areas / room - 1).clamp(min=0)

    def _shares(self) -> Tensor:
        """`[S]`: each cut-out's part in the collage, by number or by area."""
        by_number = self._uses / max(self._expected, 1)
        # Whole photographs take turns, whatever their sizes.
        return by_number if self._sampler.task.any_colour else by_number.maximum(self._shown / self._room)

    def _prices(self, row: int, place: complex, radius: float) -> Tensor:
        """`[S]`: for being common, and for having a twin nearby."""
        share = self._shares()
        nearness = (-((self._places[:row] - place).abs() / (4 * radius)).square()).exp()
        twins = torch.zeros_like(share).index_add_(0, self._sources[:row], nearness)
        common = share / self._sampler.fair_share
        strictness = 1 if self._sampler.task.any_colour else self._role.reuse
        return strictness * (_REUSE * (common + common**2) + _TWIN * twins)

    def _paste(self, row: int, source: int, centre: complex, pose: complex, under: bool) -> Tensor:
        """Bring the maps up to date, and give the guide's colour where the piece shows."""
        window = self._window(centre, 1.42 * abs(pose))
        y, x = (torch.arange(side)[part] + 0.5 for side, part in zip(self._size, window, strict=True))
        grid = torch.view_as_real((torch.complex(*torch.meshgrid(x, y, indexing="xy")) - centre) / pose)
        alpha = F.grid_sample(self._cutouts.outline[source, None], grid[None], align_corners=False)[0, 0]
        cover = self._cover[window]
        shown = alpha * (1 - cover) if under else alpha
        if not under:
            # Only the guide's own detail counts as left to do. Mending a cut-out's colour would strew it with confetti.
            target, weight = self._target[(..., *window)], self._weight[window]
            mean = (target * weight * alpha).sum((1, 2), keepdim=True) / (weight * alpha).sum().clamp(min=1e-3)
            left = weight * (target - mean).square().sum(0)
            self._error[window] = torch.lerp(self._error[window], left, alpha)
            self._owner[window][alpha > 0.5] = row
        cover += alpha * (1 - cover)
        self._areas[row], self._places[row], self._sources[row] = (
            (alpha > 0.5).sum() + 1e-3,
            torch.tensor(centre),
            source,
        )
        self._uses[source] += 1
        self._shown[source] += shown.sum()
        return (self._guide.colour[(0, ..., *window)] * shown).sum((1, 2)) / shown.sum().clamp(min=1e-3)
