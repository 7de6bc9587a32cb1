"""Generalise the members: each building agent mends its own shape."""

from agentgen.agents.building import UNKNOWN, drawn_anew, no_buildings
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.agents.shaping import shaped
from agentgen.compiled import kernel


def shape(scene: Scene, drawings: Drawings) -> Drawings:
    """Enlarge, widen, simplify and square each building."""
    return reshape(scene, drawings, False)


@kernel
def reshape(scene: Scene, drawings: Drawings, only_new: bool) -> Drawings:
    """Run the building agents. With `only_new`, only those of outlines made since the last survey."""
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        child = no_buildings()
        for b in buildings:
            if b.flaw == 0 or (only_new and b.flaw != UNKNOWN):
                child.append(b)
                continue
            parts, done = shaped(b.outline, site.limits)
            for part in parts:
                child.append(drawn_anew(site, part, b.members, b.done | done, b.centre - b.home))
        children.append(child)
    return pack(drawings, children)
