"""Finding room for one box among fixed obstacles."""

from agentgen.agents.surroundings import Obstacle
from agentgen.compiled import helper
from agentgen.geometry.boxes import Box, distance_to, escape
from agentgen.geometry.fences import AMPLE
from agentgen.geometry.points import NOWHERE, squared


@helper
def room_for_a_disc(p: complex, radius: float, obstacles: list[Obstacle]) -> complex:
    """Where a disc comes to rest among the obstacles, or `NOWHERE`: a cheap way to rule out a jam."""
    for _ in range(8):
        worst = 0.0
        for body, clearance in obstacles:
            if distance_to(body, p) < clearance + radius:
                push = escape(Box(p, body.axis, 0j), body, 0j, clearance + radius)
                p, worst = p + push * 1.2, max(worst, squared(push))
        if worst < (radius / 10) ** 2:
            return p
    return NOWHERE


@helper
def settled(box: Box, obstacles: list[Obstacle]) -> Box:
    """The box pushed clear of every obstacle, or `NOWHERE` if a few sweeps do not do it."""
    shift = 0j
    for sweep in range(10):
        before, clear = shift, True
        for obstacle, clearance in obstacles:
            push = escape(box, obstacle, shift, clearance * AMPLE)
            if squared(push) > (clearance * (AMPLE - 1)) ** 2:
                shift, clear = shift + push * (1.0 if sweep % 2 else 1.2), False
        if clear:
            return Box(box.centre + shift, box.axis, box.half)
        if squared(shift - before) < 1e-6:
            break
    return Box(NOWHERE, box.axis, box.half)
