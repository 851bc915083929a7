"""One run of the collage optimiser: a population of collages, and what happens to it at each step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..artwork import Artwork, Cutout, Patch, PatchLayer
from ..objectives.clip import Clip
from ..objectives.critic import Brief, Critic
from ..objectives.dirdist import direction_field, distance_to
from ..optimize import Adam, Problem, after, optimize
from ..pictures import Size, blur, resize
from ..render.blends import Paste, paste
from ..render.compose import render_artwork
from ..render.patches import levels
from ..render.sheet import SHADOW, Sheet
from ..render.view import View
from ..studio import Studio, constant
from . import evolution
from .fitting import Fitter
from .regions import Region
from .settings import CollageSettings
from .transforms import T, Transforms

_KEYFRAMES = 60  # kept for a timelapse


@dataclass(frozen=True)
class Commission:
    settings: CollageSettings
    cutouts: tuple[Cutout, ...]  # those of `earlier` first
    regions: Sequence[Region]
    briefs: Sequence[Brief]
    clip: Clip | None
    base: Artwork  # what lies under the patches
    earlier: PatchLayer | None  # patches to resume
    canvas: Size  # at which the collage is judged
    count: int
    target: Tensor | None


class Run:
    """The values are `[population, count + 1, Patch.COLUMNS]`. The last row's tint is the ground's colour."""

    def __init__(self, commission: Commission, at_once: int, studio: Studio) -> None:
        self.c, self.studio = commission, studio
        c, settings, device = commission, commission.settings, studio.device
        self.generator, self.view = studio.generator(settings.seed), View.whole(c.canvas)
        self.how = Paste(settings.blend, settings.shadow * (settings.blend == "paper"), settings.invert)
        self.one_subject = c.target is None and not c.regions
        cover = T["cover"] if self.one_subject else 3.5
        self.transforms = Transforms(settings, c.cutouts, c.regions, c.base.extent, c.count, cover, self.generator)
        self.fitter = Fitter(c.cutouts, self.transforms, settings.invert)
        self.critic = c.clip and Critic(
            c.clip, c.briefs, settings.negative.strip(), settings.mean, c.canvas, at_once, self.generator
        )
        self.field = direction_field(c.target) if c.target is not None and settings.dirdist else None
        self.under = None
        if c.base.layers or c.base.backdrop:
            self.under = resize(render_artwork(c.base, max(c.canvas), studio=studio.part(0, 0)), c.canvas).to(device)
        self.ground = constant(c.base.background, device)

        self.pinned = torch.zeros(c.count, dtype=torch.bool, device=device)
        if c.earlier:
            self.pinned[: len(c.earlier)] = c.earlier.pinned
        self.sheet = self._sheet()
        patches, self.sources = self._best_starts()
        self.adam = self._adam(patches)
        self.losses = torch.zeros(settings.population, device=device)  # smoothed over recent steps
        self.score = torch.zeros(settings.population, device=device)
        self.pull = torch.zeros(settings.population, 3, *c.canvas, device=device)  # the pixels' recent gradient
        self.scores: list[Tensor] = []
        self.history = [self._leader()]

    def _sheet(self) -> Sheet:
        """Every cut-out, at every size that a patch can reach."""
        ends = self.transforms.plain(self.transforms.chance(2, 2), constant((0.0, 1.0), self.studio.device))
        sizes = [*self.transforms.bounds(ends), ends]
        if self.c.settings.natural_sizes:
            sizes.append(self.transforms.natural[:, None].expand(-1, Patch.COLUMNS))
        if self.c.earlier:
            sizes.append(self.c.earlier.patches.to(self.studio.device))
        least, most = map(int, levels(torch.cat(sizes), self.view).aminmax())
        wanted = [*range(least, most + 1), SHADOW]
        return Sheet(self.c.cutouts, [(s, level) for s in range(len(self.c.cutouts)) for level in wanted], self.studio.device)

    # Starting.

    @torch.no_grad()
    def _best_starts(self) -> tuple[Tensor, Tensor]:
        settings = self.c.settings
        if settings.search == 1:
            return self._start()
        tried = []
        for _ in range(settings.search):
            self.studio.report(0, note="trying random starts")
            patches, sources = self._start()
            tried.append((patches, sources, self._judge(self._draw(patches, sources, self.ground))[0]))
        patches, sources, losses = (torch.cat(column) for column in zip(*tried, strict=True))
        best = losses.argsort()[: settings.population]
        return patches[best], sources[best]

    def _start(self) -> tuple[Tensor, Tensor]:
        c, batch, device = self.c, self.c.settings.population, self.studio.device
        patches, sources = self.transforms.scattered(batch, c.count, T["spread"] * self.one_subject)
        kept = len(c.earlier or ())
        if T["tint0"]:
            mean = (self.fitter._colour * self.fitter._alpha[:, None]).sum(2) / self.fitter._alpha.sum(1, keepdim=True)
            patches[..., Patch.TINT] = ((0.4 / (mean[sources] + 0.02)) ** T["tint0"]).clamp(*self.transforms.tints())
        if T["parked"]:
            patches[..., 0] -= 5 * (patches[..., Patch.ORDER] > 0.1 + 0.7 * (1 - T["parked"]))
        if T["sketch"]:
            import torch.nn.functional as F
            R = T["sres"]
            t = torch.linspace(-1, 1, R, device=device)
            inside = ((0.95 - (t[:, None] ** 2 + t**2).sqrt()) * 6).clamp(0, 1)
            def show(v):
                x = v[:, 0] + sum(F.interpolate(F.avg_pool2d(v[:, i], 2**i) * 1.3**i, (R, R), mode="bilinear") for i in (1, 2))
                g = v[:, 3].mean((2, 3), keepdim=True)
                return F.interpolate(((x - 0.15) * inside + g * (1 - inside) + 0.1).mul(4).sigmoid(), c.canvas, mode="bicubic").clamp(0, 1), (4 * g + 0.4).sigmoid()
            with torch.enable_grad():
                v = optimize(Problem(Adam(torch.zeros(batch, 4, 3, R, R, device=device), 0.02), lambda v, _: self.critic(show(v)[0]).sum(), after(T["sketch"]), generator=self.generator), self.studio)
            wish, ground = show(v)
            self.ground = ground.flatten(1); self.sk = wish
            for some in torch.arange(kept, c.count).chunk(12):
                first, end = int(some[0]), int(some[-1]) + 1
                smallness = (torch.arange(first, end, device=device) - kept) / (c.count - kept)
                picture = self._draw(patches[:, :first], sources[:, :first], self.ground)
                patches[:, first:end], sources[:, first:end] = self.fitter.fit(picture, wish, smallness.expand(batch, -1))
                patches[:, first:end, Patch.ORDER] = 0.1 + 0.7 * smallness
        if c.earlier:
            patches[:, :kept], sources[:, :kept] = c.earlier.patches, c.earlier.sources
        if c.target is not None and c.count > kept:  # large patches first, each where the picture is most wrong
            for some in torch.arange(kept, c.count).chunk(12):
                first, end = int(some[0]), int(some[-1]) + 1
                smallness = (torch.arange(first, end, device=device) - kept) / (c.count - kept)
                picture = self._draw(patches[:, :first], sources[:, :first], self.ground)
                wish = c.target.expand_as(picture)
                patches[:, first:end], sources[:, first:end] = self.fitter.fit(picture, wish, smallness.expand(batch, -1))
                patches[:, first:end, Patch.ORDER] = 0.1 + 0.7 * smallness
        return patches, sources

    def _adam(self, patches: Tensor) -> Adam:
        ground = torch.zeros_like(patches[:, :1])
        ground[..., Patch.TINT] = self.ground.view(-1, 1, 3)
        low, high = self.transforms.bounds(patches)
        free = self.under is None and not self.c.settings.ground
        rates = torch.cat([self.transforms.rates(patches, self.pinned), torch.full_like(ground, T["bg"] * free)], 1)
        bounds = torch.cat([low, torch.full_like(ground, T["glo"]).minimum(ground)], 1), torch.cat([high, torch.ones_like(ground)], 1)
        pace = 0.5 if self.c.earlier or not self.critic else 1.0  # these start near to where they will end
        return Adam(torch.cat([patches, ground], 1), rates * pace, bounds, (T["b1"], T["b2"]))

    # A step.

    def _draw(self, patches: Tensor, sources: Tensor, ground: Tensor, softness: Tensor | None = None) -> Tensor:
        """While paper is soft, a patch low in the order is also translucent: that gives order a gradient."""
        opacity = None
        if softness is not None:
            opacity = 1 - softness * (1 - patches[..., Patch.ORDER]).clamp(0, 1) * ~self.pinned
        under = ground.view(-1, 3, 1, 1) if self.under is None else self.under
        return paste(self.transforms.tied(patches), sources, self.sheet, self.how, under, self.view, opacity)[0]

    def _picture(self, values: Tensor, softness: Tensor | None = None) -> Tensor:
        return self._draw(values[:, :-1], self.sources, values[:, -1, Patch.TINT].contiguous(), softness)

    def _judge(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Each individual's loss, and its score as users are shown it."""
        settings, target = self.c.settings, self.c.target
        loss = score = torch.zeros_like(pictures[:, 0, 0, 0])
        if target is not None:
            # The blurred term puts tone and colour before a cut-out's own texture.
            miss = pictures - target
            error = miss.square().mean((1, 2, 3)) + 1e-6
            loss = (error + 2 * blur(miss, 2.0).square().mean((1, 2, 3))).log() / 2
            if self.field is not None:
                loss = loss + settings.dirdist * (distance_to(self.field, pictures) + 0.01).log()
            loss, score = loss * (0.2 * settings.target_weight if self.critic else 1), -10 * error.log10()
        if self.critic:
            opinion = self.critic(pictures)
            loss, score = loss + opinion, 1 - opinion
        return loss, score.detach()

    def _loss(self, values: Tensor, fraction: Tensor) -> Tensor:
        softness = T["soft"] * (0.3 if self.c.earlier else 1) * (1 - fraction / T["harden"]).clamp(min=0)
        if T["group"]:
            p = values.detach()[:, :-1, :2]
            K = (-(p[:, :, None] - p[:, None]).square().sum(-1) / (2 * T["gsig"] ** 2)).exp()
            K = K / K.sum(-1, keepdim=True).sqrt()
            m = constant((1, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0), p.device)
            d = K.mT @ (values - values.detach())[:, :-1] * m * T["group"]
            values = values + torch.nn.functional.pad(d, (0, 0, 0, 1))
        pictures = self._picture(values, softness)
        if T["sumk"]:
            from ..render.patches import draw_patches, stamps
            p = values[:, :-1]
            col, tot = draw_patches(stamps(p, self.sources, (T["sumk"] * p[..., Patch.ORDER]).exp(), self.sheet, self.view), self.sheet, self.view.size, False).split([3, 1], 1)
            cov = paste(p, self.sources, self.sheet, Paste("paper"), pictures.detach(), self.view)[1]
            summed = (col / (tot + 1e-3) * cov + (1 - cov) * values[:, -1, Patch.TINT, None, None]).clamp(0, 1)
            pictures = torch.lerp(summed, pictures, ((fraction - 0.3) / 0.4).clamp(0, 1))
        if T["smooth"]:
            soft = blur(pictures - pictures.detach(), T["smooth"])
            pictures = torch.lerp(pictures.detach() + soft, pictures, 0.1 + 0.4 * fraction**2)
        if T["blur0"]:
            pictures = torch.lerp(pictures, blur(pictures, T["blur0"]), (1.3 - fraction * 2.2).clamp(0, 1))
        if self.critic:
            pictures.register_hook(self._remember)
        losses, score = self._judge(pictures)
        self.losses.lerp_(losses.detach(), 0.1)
        self.score.copy_(score)
        tint = values[:, :-1, Patch.TINT]
        return losses.sum() + T["calm"] * (tint - tint.mean(-1, keepdim=True)).square().sum(-1).mean(1).sum()

    def _remember(self, gradient: Tensor) -> None:
        self.pull.lerp_(gradient.nan_to_num(0, 0, 0), T["ema"])

    # Between steps. Nothing here reads from the device.

    def _between(self, done: int) -> None:
        settings = self.c.settings
        self.scores.append(self.score.max())
        if done % T["every"] == 0 and done < T["until"] * settings.steps:
            self._repaste(done / (T["until"] * settings.steps))
        if settings.population > 1 and done % settings.evolve_every == 0 and done < settings.steps:
            self._evolve()
        if done % max(settings.steps // _KEYFRAMES, 1) == 0:
            self.history.append(self._leader())

    @torch.no_grad()
    def _repaste(self, fraction: float) -> None:
        """Patches that the loss hardly feels are hidden. Paste new ones on top in their place."""
        adam, count = self.adam, max(1, round(T["share"] * self.c.count))
        patches, picture = adam.values[:, :-1], self._picture(adam.values)
        felt = adam.variance[:, :-1, Patch.TINT].sum(-1).sqrt() / patches[..., Patch.SIZE]
        hidden, rows = felt.masked_fill(self.pinned, torch.inf).topk(count, largest=False)
        if self.critic or self.c.target is None:
            pull = blur(self.pull, 1.5)
            wish = (picture - T["wish"] * pull / (pull.std((1, 2, 3), keepdim=True) + 1e-20)).clamp(0, 1)
        else:
            wish = self.c.target.expand_as(picture)
        where = 0
        if self.one_subject:
            cover = paste(patches, self.sources, self.sheet, self.how, picture, self.view)[1]
            where = 6 * T["near"] * (blur(cover, 5.0) + 0.05).log()
        least = T["rs"] if not T["parked"] else (1 - T["parked"]) + T["parked"] * fraction * 0.8
        new, sources = self.fitter.fit(picture, wish, least + min(0.3, 1 - least) * self.transforms.chance(*rows.shape), where)
        new[..., Patch.ORDER] = 0.9 + 0.1 * self.transforms.chance(*rows.shape)

        replaced = hidden < 0.5 * felt.mean(1, keepdim=True)
        self.sources.scatter_(1, rows, torch.where(replaced, sources, self.sources.gather(1, rows)))
        assert adam.bounds is not None and isinstance(adam.rate, Tensor)
        rates = self.transforms.rates(new, torch.zeros_like(replaced)) * (0.5 if self.c.earlier or not self.critic else 1.0)
        usual = adam.variance[:, :-1].mean(1, keepdim=True).expand_as(new)
        tables = adam.values, adam.rate, *adam.bounds, adam.mean, adam.variance
        news = new, rates, *self.transforms.bounds(new), torch.zeros_like(new), usual
        index = rows[..., None].expand_as(new)
        for table, rows_now in zip(tables, news, strict=True):
            table.scatter_(1, index, torch.where(replaced[..., None], rows_now, table.gather(1, index)))

    def _evolve(self) -> None:
        adam = self.adam
        assert adam.bounds is not None and isinstance(adam.rate, Tensor)
        parents = evolution.parents(self.losses, self.c.settings.evolution, self.transforms)
        for table in (adam.values, adam.rate, *adam.bounds, adam.mean, adam.variance, self.sources, self.losses, self.pull):
            table.copy_(table[parents])
        copies = parents != torch.arange(len(parents), device=parents.device)
        evolution.mutate(adam.values[:, :-1], self.sources, adam.rate[:, :-1], self.pinned, copies, self.transforms)
        adam.values.clamp_(*adam.bounds)

    def _leader(self) -> tuple[Tensor, Tensor]:
        best = self.losses.argmin(0, keepdim=True)
        return self.adam.values[best][0], self.sources[best][0]

    @torch.no_grad()
    def _preview(self) -> Tensor:
        return self._picture(self.adam.values)[self.losses.argmin(0, keepdim=True)]

    def finish(self) -> tuple[Artwork, list[float]]:
        def schedule(fraction: float) -> float:
            return min(1.0, (1.03 - fraction) / (1 - T["hold"]))

        c, steps = self.c, after(self.c.settings.steps)
        optimize(Problem(self.adam, self._loss, steps, schedule, self._preview, self._between, self.generator), self.studio)
        values, sources = (each.cpu() for each in self._leader())
        history = tuple((past[:-1].cpu(), past_sources.cpu()) for past, past_sources in self.history)
        layer = PatchLayer(
            values[:-1], sources, self.pinned.cpu(), c.cutouts, self.how.blend, self.how.shadow, self.how.invert, history
        )
        red, green, blue = values[-1, Patch.TINT].tolist()
        scores = torch.stack(self.scores).tolist() if self.scores else []
        return replace(c.base, background=(red, green, blue)).under(layer), scores
