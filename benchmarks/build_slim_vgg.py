"""Fits slim copies of VGG16's first eight layers, for the imagination. It needs a GPU for a minute or two.

    python benchmarks/build_slim_vgg.py PHOTOS VGG.safetensors FOLDER --seconds 90

A copy starts as those of VGG's channels that best explain the others. An optimiser will seek out its mistakes, so it
learns on pictures that it is itself moving towards a texture. On those it matches VGG's features, through a linear
adapter for each style layer, and their Gram matrices, and the gradient that they give the picture.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from comfyui_atelier.core.imagination.transfer import _preconditioned
from comfyui_atelier.core.imaging.pictures import per_channel
from comfyui_atelier.core.objectives.style import _DEVIATION, _MEAN, _POOL_AFTER, _STYLE, Vgg
from comfyui_atelier.core.optim.cuda_graph import GraphedStep
from comfyui_atelier.core.painting.training.photographs import Photographs, random_crops

WIDTHS = "16,32,48,64,96,96,96,192"
GRAM_WEIGHT, WARM_UP = 2.0, 0.03
STEP, MOMENTUM, KEPT = (
    0.03,
    0.6,
    0.98,
)  # of a picture in the pool: its first step's RMS, and what it keeps of its change


class Layer(NamedTuple):
    index: int
    weight: Tensor
    output: Tensor
    pooled: tuple[Tensor, Tensor] | None  # what was pooled before it, and where the maxima lay


def traced(weights: list[Tensor], biases: list[Tensor], indices: list[int], pictures: Tensor) -> list[Layer]:
    """`Vgg.forward` in bf16, keeping every layer."""
    x = F.pad((pictures - per_channel(_MEAN, pictures)) / per_channel(_DEVIATION, pictures), (1,) * 4, "replicate")
    x, layers = x.to(torch.bfloat16, memory_format=torch.channels_last), []
    for index, weight, bias in zip(indices, weights, biases, strict=True):
        pooled, weight = None, weight.to(torch.bfloat16, memory_format=torch.channels_last)
        if layers and layers[-1].index in _POOL_AFTER:
            before = x.detach()
            x, places = F.max_pool2d(x, 2, return_indices=True)
            pooled = before, places
        x = F.conv2d(x, weight, bias.bfloat16(), padding=int(index > 0)).relu_()
        layers.append(Layer(index, weight, x, pooled))
    return layers


def rows(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(1, 2)  # [B, pixels, C]


def style_rows(layers: list[Layer]) -> list[Tensor]:
    return [rows(layer.output) for layer in layers if layer.index in _STYLE]


def gram(features: Tensor) -> Tensor:
    return (features.mT @ features).float() / features.shape[1]


def pulled_back(layers: list[Layer], pulls: list[Tensor]) -> Tensor:
    """The picture's gradient, given one for each style layer. Autograd's second derivative of a convolution is slow."""
    pulls, gradient = list(pulls), None
    for index, weight, output, pooled in reversed(layers):
        if index in _STYLE:
            pull = pulls.pop().unflatten(1, output.shape[2:]).permute(0, 3, 1, 2)
            gradient = pull if gradient is None else gradient + pull
        gradient = torch.ops.aten.threshold_backward(gradient, output.detach(), 0)
        gradient = F.conv_transpose2d(gradient, weight, padding=1)
        if pooled:
            gradient = torch.ops.aten.max_pool2d_with_indices_backward(
                gradient, pooled[0], 2, 2, 0, 1, False, pooled[1]
            )
    return _preconditioned(gradient.float().contiguous() / per_channel(_DEVIATION, gradient))


def energy(each: Tensor) -> Tensor:
    return torch.linalg.vector_norm(each, dim=tuple(range(1, each.dim())), dtype=torch.float32).square()


def relative_error(found: Tensor, wanted: Tensor) -> Tensor:
    """A flat picture counts for less, since its features are nearly nothing."""
    size = energy(wanted)
    return (energy(found - wanted) / (size + 0.05 * size.mean())).mean()


class Lesson(NamedTuple):
    """What VGG makes of a batch."""

    features: list[Tensor]
    grams: list[Tensor]
    errors: list[Tensor]  # the style loss's gradient for each Gram matrix, over the layer's pixels
    gradient: Tensor


class Student(nn.Module):
    """Matrices are kept flat, and activations near 1, which is how Muon needs them."""

    def __init__(self, teacher: list[Layer], biases: list[Tensor], widths: list[int]) -> None:
        super().__init__()
        self.indices, self.scales = [layer.index for layer in teacher], []
        self.weights, self.biases, self.adapters = nn.ParameterList(), nn.ParameterList(), nn.ParameterList()
        restore = torch.eye(3, device=biases[0].device)  # VGG's channels from the student's
        for layer, bias, width in zip(teacher, biases, widths, strict=True):
            features = rows(layer.output).flatten(0, 1).float()
            moments = (features.T @ features / len(features)).double().cpu()
            kept, scale = most_telling(moments, width), float(moments.trace().sqrt())
            unit = moments.diagonal()[kept].sqrt()
            weight = torch.einsum("oihw,ij->ojhw", layer.weight.float()[kept], restore)
            self.weights.append(weight.flatten(1) / unit[:, None].to(weight))
            self.biases.append(bias[kept] / unit.to(bias))
            restore = (torch.linalg.solve(moments[kept][:, kept], moments[kept]).T * unit).to(weight)
            if layer.index in _STYLE:
                self.scales.append(scale / width**0.5)
                self.adapters.append((restore / self.scales[-1]).contiguous())

    def kernels(self) -> list[Tensor]:
        return [weight.view(len(weight), -1, 3, 3) for weight in self.weights]

    def scaled_adapters(self) -> list[Tensor]:
        return [adapter * scale for adapter, scale in zip(self.adapters, self.scales, strict=True)]

    def forward(self, pictures: Tensor, lesson: Lesson, matches_gradient: bool) -> tuple[Tensor, Tensor]:
        """Its errors in features, Gram matrices and the gradient; and that gradient."""
        layers = traced(self.kernels(), list(self.biases), self.indices, pictures)
        features, grams, pulls = [], [], []
        for own, adapter, wanted, wanted_gram, error in zip(
            style_rows(layers), self.scaled_adapters(), *lesson[:3], strict=True
        ):
            features.append(relative_error(own @ adapter.T.bfloat16(), wanted))
            grams.append(relative_error(adapter @ gram(own) @ adapter.T, wanted_gram))
            pulls.append(own @ (adapter.T @ error @ adapter).bfloat16())
        with torch.set_grad_enabled(matches_gradient):
            gradient = pulled_back(layers, pulls)
        size = energy(lesson.gradient).sqrt().view(-1, 1, 1, 1) + 1e-12
        astray = energy((gradient - lesson.gradient) / size).log1p().mean()  # which tames the odd wild one
        return torch.stack([*features, *grams, astray]), gradient.detach()

    def save(self, path: Path) -> None:
        tensors = {f"adapters.{number}": each for number, each in enumerate(self.scaled_adapters())}
        for index, weight, bias in zip(self.indices, self.kernels(), self.biases, strict=True):
            tensors |= {f"features.{index}.weight": weight, f"features.{index}.bias": bias}
        save_file({name: each.detach().half().cpu().contiguous() for name, each in tensors.items()}, path)

    @torch.no_grad()
    def load(self, path: Path) -> None:
        tensors = load_file(path)
        for index, weight, bias in zip(self.indices, self.kernels(), self.biases, strict=True):
            weight.copy_(tensors[f"features.{index}.weight"])
            bias.copy_(tensors[f"features.{index}.bias"])
        for number, (adapter, scale) in enumerate(zip(self.adapters, self.scales, strict=True)):
            adapter.copy_(tensors[f"adapters.{number}"].float() / scale)


def most_telling(moments: Tensor, count: int) -> list[int]:
    """Channels, each of which explains the most of what those before it left."""
    left, kept = moments.clone(), []
    for _ in range(count):
        gain = left.square().sum(0) / (left.diagonal() + 1e-6 * moments.diagonal().mean())
        kept.append(best := int(gain.argmax()))
        left -= torch.outer(left[best], left[best]) / left[best, best]
    return kept


class Pool:
    """Pictures at every stage of a style transfer, each with the Gram matrices that it is moving towards."""

    def __init__(self, subjects: Tensor, grams: list[Tensor]) -> None:
        self.subjects, self.grams = subjects, grams
        self.changes, self.speeds = torch.zeros_like(subjects), torch.zeros_like(subjects)
        self.ages = subjects.new_zeros(len(subjects), 1, 1, 1)

    def pictures(self, chosen: Tensor) -> Tensor:
        return (self.subjects[chosen] + self.changes[chosen]).clamp(0, 1)

    def advance(self, chosen: Tensor, gradient: Tensor) -> None:
        def unit(each: Tensor) -> Tensor:
            return each / (each.square().mean((1, 2, 3), keepdim=True).sqrt() + 1e-20)

        self.speeds[chosen] = speeds = MOMENTUM * self.speeds[chosen] + unit(gradient.nan_to_num(0, 0, 0))
        self.changes[chosen] = KEPT * self.changes[chosen] - STEP * (1 + self.ages[chosen] / 4).rsqrt() * unit(speeds)
        self.ages[chosen] += 1

    def restart(self, chosen: Tensor, subjects: Tensor, grams: list[Tensor]) -> None:
        self.subjects[chosen] = subjects
        noise = torch.randn_like(subjects[:, :1]) * torch.rand_like(self.ages[chosen]) ** 2
        self.changes[chosen] = 0.04 * noise.expand_as(subjects)
        self.speeds.index_fill_(0, chosen, 0)
        self.ages.index_fill_(0, chosen, 0)
        for own, new in zip(self.grams, grams, strict=True):
            own[chosen] = new[: len(chosen)]


def in_colours_of(pictures: Tensor, others: Tensor) -> Tensor:
    (spread, mean), (new_spread, new_mean) = (torch.std_mean(x, (2, 3), keepdim=True) for x in (pictures, others))
    return ((pictures - mean) * (new_spread + 0.03) / (spread + 0.03) + new_mean).clamp(0, 1)


class School:
    """VGG, the photographs and the pool, all on the device."""

    def __init__(self, photographs: Path, vgg: Path, side: int, batch: int, device: str) -> None:
        self.pixels, self.side, self.batch = Photographs.from_folder(photographs).pixels.to(device), side, batch
        self.generator, tensors = torch.Generator(device).manual_seed(0), load_file(vgg, device)
        self.indices = [int(index) for index in Vgg().features]
        self.weights = [
            tensors[f"features.{index}.weight"].to(torch.bfloat16, memory_format=torch.channels_last)
            for index in self.indices
        ]
        self.biases = [tensors[f"features.{index}.bias"].float() for index in self.indices]
        styles = [self.crops(batch) for _ in range(12)]
        grams = [[gram(each) for each in style_rows(self.teacher(some))] for some in styles]
        subjects = torch.cat([in_colours_of(self.crops(batch), some) for some in styles])
        self.pool = Pool(subjects, [torch.cat(layer) for layer in zip(*grams, strict=True)])

    def crops(self, count: int) -> Tensor:
        crops = random_crops(self.pixels, count, self.side, self.generator)
        return torch.where(torch.rand_like(crops[:, :1, :1, :1]) < 0.3, crops.mT, crops).contiguous()

    def teacher(self, pictures: Tensor) -> list[Layer]:
        return traced(self.weights, self.biases, self.indices, pictures)

    def lesson(self, pictures: Tensor, chosen: Tensor) -> Lesson:
        layers = self.teacher(pictures)
        features = style_rows(layers)
        grams, errors = [gram(each) for each in features], []
        for own, found, wanted, weight in zip(features, grams, self.pool.grams, _STYLE.values(), strict=True):
            wanted = wanted[chosen]
            errors.append((found - wanted) * (1e4 * weight / own.shape[1] / (energy(wanted) + 1)).view(-1, 1, 1))
        pulls = [own @ error.bfloat16() for own, error in zip(features, errors, strict=True)]
        return Lesson(features, grams, errors, pulled_back(layers, pulls))

    def teach(self, students: list[tuple[Student, float]]) -> Tensor:
        """Leaves gradients on the students, and gives their errors. One of them, or VGG, moves each picture."""
        fresh, restarted = max(self.batch // 5, 1), max(self.batch // 16, 1)
        chosen = torch.rand(len(self.pool.ages), device=self.pixels.device).topk(self.batch).indices
        photographs, subjects = self.crops(fresh + restarted).split([fresh, restarted])
        pictures = torch.cat([photographs, self.pool.pictures(chosen[fresh:])])
        lesson = self.lesson(pictures, chosen)
        gradients, report = [lesson.gradient], []
        for student, gradient_weight in students:
            errors, gradient = student(pictures, lesson, gradient_weight > 0)
            loss = errors[:4].sum() + GRAM_WEIGHT * errors[4:8].sum() + gradient_weight * errors[8]
            parameters = list(student.parameters())
            for parameter, slope in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
                parameter.grad.copy_(slope.nan_to_num(0, 0, 0))
            nn.utils.clip_grad_norm_(parameters, 1.0)
            gradients.append(gradient)
            report.append(errors.detach())
        whose = (chosen % len(gradients)).view(1, -1, 1, 1, 1)
        self.pool.advance(chosen[fresh:], torch.stack(gradients).take_along_dim(whose, 0)[0, fresh:])
        self.pool.restart(chosen[-restarted:], in_colours_of(subjects, photographs[:restarted]), lesson.grams)
        return torch.stack(report)


def fit(school: School, students: list[tuple[Student, float]], rate: float, seconds: float) -> None:
    parameters = [each for student, _ in students for each in student.parameters()]
    optimisers = (
        torch.optim.Muon([each for each in parameters if each.dim() == 2], weight_decay=0.0, momentum=0.9),
        torch.optim.Adam([each for each in parameters if each.dim() == 1], betas=(0.9, 0.95)),
    )
    for parameter in parameters:
        parameter.grad = torch.zeros_like(parameter)
    report, steps, tenths = parameters[0].new_zeros(len(students), 9), 0, 0

    def teach() -> None:
        report.lerp_(school.teach(students), 0.1)

    with GraphedStep(teach, report.device, school.generator, capture=True) as run:
        run()  # cuDNN tries its algorithms before the clock starts
        began = time.monotonic()
        while (done := (time.monotonic() - began) / seconds) < 1:
            run()
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate * min(done / WARM_UP, 1 - done)
                optimiser.step()
            steps += 1
            if done * 10 > tenths + 0.9:
                tenths += 1
                for errors in report.tolist():
                    print(f"step {steps}:", *(f"{each:.3f}" for each in errors), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("photographs", "vgg", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seconds", type=float, default=90)
    parser.add_argument("--students", nargs="+", default=[f"{WIDTHS}:2"], help="Each is WIDTHS:GRADIENT_WEIGHT.")
    parser.add_argument("--resume", type=Path, help="A folder that an earlier run of these students wrote.")
    parser.add_argument("--rate", type=float, default=0.015)
    parser.add_argument("--batch", type=int, default=40)
    parser.add_argument("--side", type=int, default=128)
    given = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    school = School(given.photographs, given.vgg, given.side, given.batch, device)
    seen, students = school.teacher(school.pool.subjects[:96]), {}
    for each in given.students:
        widths, gradient_weight = each.split(":")
        name = f"{widths.replace(',', '-')}_{gradient_weight}.safetensors"
        students[name] = Student(seen, school.biases, [*map(int, widths.split(","))]), float(gradient_weight)
        if given.resume:
            students[name][0].load(given.resume / name)
    del seen
    print("Relative errors: in four layers' features, in their Gram matrices, and log(1 + that) in the gradient.")
    fit(school, list(students.values()), given.rate, given.seconds)
    given.folder.mkdir(parents=True, exist_ok=True)
    for name, (student, _) in students.items():
        student.save(given.folder / name)


if __name__ == "__main__":
    main()
