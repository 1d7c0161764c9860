"""Choosing each image's size and quality, so that all fit with the least error.

At the best choice, a byte removes the same error in every image. So a price is set on a byte, each
image finds what is cheapest for it at that price, and the price falls until the room is used up.
Large encodings, which are slow, are thus tried only where they may be taken.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ...bake.job import Progress
from .pictures import EXACT, ROUNDED, USUAL_QUALITY, Encoded, Picture

_QUALITIES = (10, 25, 45, 65, 78, 85, USUAL_QUALITY, 95)
_FIRST_PRICE, _LAST_PRICE, _PRICE_STEP = 1e-5, 1e-15, 3.0  # in error for a byte
_LEAST_SHARE = 0.05  # of an even one. A small prop may be looked at closely.
_REFINED, _HALVINGS = 3, 4
_MOST_THREADS = 4
_KEPT_TEXELS = 1 << 26

Item = TypeVar("Item")


def for_each(
    work: Callable[[int], Item], pictures: Sequence[Picture], tick: Callable[[], None]
) -> list[Item]:
    """The codecs release Python's lock. `tick` is called after each, and may raise to stop."""
    is_crowded = sum(x.source.size[0] * x.source.size[1] for x in pictures) > _KEPT_TEXELS

    def run(number: int) -> Item:
        result = work(number)
        if is_crowded:
            pictures[number].forget_pixels()
        return result

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        results = []
        for result in pool.map(run, range(len(pictures))):
            results.append(result)
            tick()
        return results
    finally:
        pool.shutdown(cancel_futures=True)


class Search:
    """`usual` is what each picture would be without a budget, and none gets more bytes."""

    def __init__(
        self, pictures: Sequence[Picture], usual: Sequence[Encoded], progress: Progress
    ) -> None:
        self._pictures, self._usual, self._progress = pictures, usual, progress
        self._shares = [max(x.use.share, _LEAST_SHARE / len(pictures)) for x in pictures]
        self._ladders = [_ladder(*each) for each in zip(pictures, usual, strict=True)]
        self._places = [(each.most_shrinks, 0) for each in pictures]  # shrinks, and the rung
        self._price, self._done = _FIRST_PRICE, 0.0
        self._reached = self._step()

    def least(self) -> list[Encoded]:
        return [self._options(k)[0] for k in range(len(self._pictures))]

    def within(self, room: int) -> list[Encoded]:
        """The best that take no more bytes, or else the least."""
        while self._reached < room and self._price > _LAST_PRICE:
            self._done = self._reached / room
            self._price /= _PRICE_STEP
            self._reached = self._step()
        chosen = self._fill(room)
        # The ladder's steps are coarse. The images that lose most try what the spare bytes buy.
        spare = room - sum(len(each.data) for each in chosen)
        worst = sorted(range(len(chosen)), key=lambda k: -self._shares[k] * chosen[k].error)
        if spare > room / 100:
            for_each(
                lambda k: self._refine(k, chosen[k], spare) if k in worst[:_REFINED] else None,
                self._pictures,
                self._tick,
            )
        return min(chosen, self._fill(room), key=self.error)

    def error(self, chosen: Sequence[Encoded]) -> float:
        return sum(share * each.error for share, each in zip(self._shares, chosen, strict=True))

    def _tick(self) -> None:
        self._progress(self._done, "Fitting the budget")

    def _step(self) -> int:
        return sum(for_each(self._descend, self._pictures, self._tick))

    def _descend(self, number: int) -> int:
        """Walk to the cheapest size and quality. Returns its bytes."""
        picture, ladder = self._pictures[number], self._ladders[number]

        def cost(each: Encoded) -> float:
            return self._shares[number] * each.error + self._price * len(each.data)

        def encoded(place: tuple[int, int]) -> Encoded:
            return picture.at(place[0], ladder[place[1]])

        # A fine pattern gains nothing until it has enough texels, so steps would not get there.
        leaps = [(shrinks, len(ladder) // 3) for shrinks in range(0, picture.most_shrinks, 2)]
        while True:
            shrinks, rung = here = self._places[number]
            steps = (0, 0), (-1, 0), (0, 1), (0, -1), (-1, -1)
            near = [
                place
                for place in (*((shrinks + a, rung + b) for a, b in steps), *leaps)
                if 0 <= place[0] <= picture.most_shrinks and 0 <= place[1] < len(ladder)
            ]
            self._places[number] = min(near, key=lambda place: cost(encoded(place)))
            if self._places[number] == here:
                return len(min(encoded(here), self._usual[number], key=cost).data)

    def _refine(self, number: int, chosen: Encoded, spare: int) -> None:
        """Halve the way to the best quality that fits, at the chosen size and at the next."""
        picture = self._pictures[number]
        ladder = [each for each in self._ladders[number] if each != ROUNDED]
        for shrinks in {chosen.shrinks, max(chosen.shrinks - 1, 0)}:
            low, high = chosen.quality if shrinks == chosen.shrinks else ladder[0], ladder[-1] + 1
            for _ in range(_HALVINGS if low < ladder[-1] else 0):
                middle = (low + high) // 2
                fits = len(picture.at(shrinks, middle).data) <= len(chosen.data) + spare
                low, high = (middle, high) if fits else (low, middle)

    def _options(self, number: int) -> list[Encoded]:
        usual = self._usual[number]
        smaller = [
            each for each in self._pictures[number].tried if len(each.data) < len(usual.data)
        ]
        return sorted([*smaller, usual], key=lambda each: len(each.data))

    def _fill(self, room: int) -> list[Encoded]:
        """Take the step that gains most for its bytes, as long as any fits."""
        options = [self._options(k) for k in range(len(self._pictures))]
        chosen = [each[0] for each in options]
        room -= sum(len(each.data) for each in chosen)

        def best_step(k: int) -> tuple[float, Encoded]:
            now = chosen[k]
            steps = [
                (self._shares[k] * (now.error - each.error) / max(more, 1), each)
                for each in options[k]
                if (more := len(each.data) - len(now.data)) <= room and each.error < now.error
            ]
            return max(steps, key=lambda step: step[0], default=(0.0, now))

        steps = [best_step(k) for k in range(len(chosen))]
        while steps and steps[k := max(range(len(steps)), key=lambda k: steps[k][0])][0] > 0:
            if (more := len(steps[k][1].data) - len(chosen[k].data)) <= room:
                chosen[k], room = steps[k][1], room - more
            steps[k] = best_step(k)
        return chosen


def _ladder(picture: Picture, usual: Encoded) -> list[int]:
    """The qualities to try."""
    if picture.kind == "png" or not picture.most_shrinks:
        return [EXACT]
    top = min(usual.quality, _QUALITIES[-1])
    is_harmed = usual.quality >= EXACT and picture.kind == "webp"  # by any lossy quality
    return [*(each for each in _QUALITIES if each < top), top] + [ROUNDED] * is_harmed
