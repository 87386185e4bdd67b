"""Both papers' training step in PyTorch, written from their equations and left to autograd."""

import copy
import math
from dataclasses import dataclass
from typing import Any

import torch
import twin
from torch import Tensor
from torch.nn import functional

NORM_EPSILON = 1e-4  # MPR's; see sedpipe-methods(7)


@dataclass
class Batch:
    """The strong clips come first, then the weak ones, then the unlabelled ones."""

    log_mel: Tensor  # [clips, frames, bands]
    labels: Tensor  # [strong, output frames, classes]
    tags: Tensor  # [weak, classes]
    class_seconds: Tensor  # [classes], in all strong labels


def ramp(step: int, length: float) -> float:
    return 1.0 if step >= length else math.exp(-5 * (1 - step / length) ** 2)


def tcl(z: Tensor, active: Tensor, alphas: list[float]) -> Tensor:
    weights = torch.where(active.diff(dim=1) != 0, -alphas[0], alphas[1])
    return (weights * z.diff(dim=1).square().sum(2)).sum() / active.numel()


def mpr(z: Tensor, active: Tensor, alphas: list[float]) -> Tensor:
    change, square = active.diff(dim=1), z.square().sum(2)
    before, after = square[:, :-1] + NORM_EPSILON, square[:, 1:] + NORM_EPSILON
    cos2 = (z[:, :-1] * z[:, 1:]).sum(2).square() / (before * after)
    edges = ((change > 0) * (1 - cos2) + (change < 0) * cos2) / after
    steady, event = (change == 0) * square[:, 1:], (active[:, 1:] == 1) * (1 - cos2)
    return (alphas[0] * edges + alphas[1] * steady + alphas[2] * event).sum() / active.numel()


class Trainer:
    """Goes on from a model that `crnn-train --steps 0` wrote, by the recipe that it carries."""

    def __init__(self, student: Any, steps: int, autocast: bool = False) -> None:
        lines = student.description["provenance"]["recipe"].splitlines()
        self.recipe = dict(line.split(" = ") for line in lines)
        self.steps, self.taken, self.autocast = steps, 0, autocast
        self.student = student.train()
        self.teacher = copy.deepcopy(student).requires_grad_(False)
        groups: dict[str, list[Tensor]] = {"rate": [], "domain-rate": []}
        for name, tensor in student.tensors().items():
            if tensor.requires_grad:
                groups["domain-rate" if name.startswith("domain") else "rate"].append(tensor)
        self.adam = torch.optim.Adam(
            [{"params": tensors, "key": key} for key, tensors in groups.items()], fused=True
        )

    def number(self, key: str) -> float:
        return float(self.recipe[key])

    def run(self, network: Any, features: Tensor) -> dict[str, Tensor]:
        with torch.autocast("cpu", enabled=self.autocast):
            outputs = network(features)
        outputs = {name: value.to(features.dtype) for name, value in outputs.items()}
        for head in ("", "cnn_"):
            if f"{head}frames" in outputs:
                posteriors = outputs[f"{head}frames"] = outputs[f"{head}frames"].sigmoid()
                outputs[f"{head}tags"] = twin.tags(
                    posteriors, outputs[f"{head}attention"], self.recipe["pooling"]
                )
        return outputs

    def classify(self, p: Tensor, y: Tensor, class_seconds: Tensor) -> Tensor:
        if self.recipe["loss"] == "bce":
            return functional.binary_cross_entropy(p, y)
        gamma, beta = self.number("gamma"), self.number("tbfl-beta")
        samples = (self.number("tbfl-k") * class_seconds / class_seconds.sum()).floor().clamp(min=1)
        weights = (1 - beta) / (1 - beta**samples)
        terms = y * (1 - p) ** gamma * p.log() + (1 - y) * p**gamma * (1 - p).log()
        return -(weights / weights.mean() * terms).mean()

    def terms(self, batch: Batch) -> dict[str, Tensor]:
        """By the names of the log's columns."""
        features = self.student.scale(batch.log_mel)
        with torch.no_grad():
            teacher = self.run(self.teacher, features)
        student = self.run(self.student, features)
        strong = slice(len(batch.labels))
        weak = slice(strong.stop, strong.stop + len(batch.tags))
        rho = ramp(self.taken, self.number("ramp") * self.steps)
        distance = sum(functional.mse_loss(student[k], teacher[k]) for k in ("frames", "tags"))
        terms = {
            "strong": self.classify(student["frames"][strong], batch.labels, batch.class_seconds),
            "weak": self.classify(student["tags"][weak], batch.tags, batch.class_seconds),
            "consistency": self.number("consistency") * rho * distance,
        }
        if self.recipe["reg"] != "none":
            terms["regulariser"] = {"tcl": tcl, "mpr": mpr}[self.recipe["reg"]](
                student["embedding"][strong],
                batch.labels.ceil().sum(2),
                [self.number("reg-weight") * self.number(f"alpha{i}") for i in (1, 2, 3)],
            )
        if "cnn_tags" in student:
            agreement = functional.mse_loss(student["cnn_tags"], student["tags"].detach())
            terms["cnn_tags"] = self.number("tag-consistency") * rho * agreement + self.classify(
                student["cnn_tags"][weak], batch.tags, batch.class_seconds
            )
        if "domain" in student:
            logits = student["domain"].squeeze(2)
            real = torch.ones_like(logits)
            real[strong] = 0
            weights = (student["frames"] - teacher["frames"]).detach().norm(dim=2)
            terms["domain"] = self.number(
                "domain-weight"
            ) * functional.binary_cross_entropy_with_logits(
                logits, real, weights if self.recipe["domain-weighted"] == "yes" else None
            )
        return terms

    def step(self, batch: Batch) -> dict[str, float]:
        """Leaves the step's gradient in the student's tensors."""
        self.adam.zero_grad()
        terms = self.terms(batch)
        terms["loss"] = torch.stack(list(terms.values())).sum()
        terms["loss"].backward()
        warmup = ramp(self.taken, self.number("warmup") * self.steps)
        for group in self.adam.param_groups:
            group["lr"] = self.number(group["key"]) * warmup
        self.adam.step()
        self.taken += 1
        memory = min(self.taken, max(1, self.number("teacher-memory") * self.steps))
        with torch.no_grad():
            for old, new in zip(self.teacher.parameters(), self.student.parameters(), strict=True):
                old.lerp_(new, 1 / memory)
        return {name: value.item() for name, value in terms.items()}


def mixed(batch: Batch) -> Batch:
    """The baseline's mixup: strong and weak clips apart, on magnitudes."""
    weight = torch.distributions.Beta(0.2, 0.2).sample()
    log_mel, targets, start = batch.log_mel.clone(), [], 0
    for labels in (batch.labels, batch.tags):
        order, group = torch.randperm(len(labels)), slice(start, start + len(labels))
        magnitudes = (log_mel[group] * (math.log(10) / 20)).exp()
        log_mel[group] = 20 * magnitudes[order].lerp(magnitudes, weight).log10()
        targets.append(labels[order].lerp(labels, weight))
        start = group.stop
    return Batch(log_mel, targets[0], targets[1], batch.class_seconds)
