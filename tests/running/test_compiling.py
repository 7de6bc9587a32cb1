import numba
from small_towns import DATA

import agentgen
from agentgen.agents.actions.restore import restore
from agentgen.extension import ACTIONS
from agentgen.running.compiling import announcing_compilation, compile_actions


def test_compiling_is_announced_once_and_only_when_it_happens():
    stages = []
    one, other = numba.njit(lambda x: x + 1), numba.njit(lambda x: x - 1)
    for _ in range(2):
        with announcing_compilation(lambda stage, done, total: stages.append(stage)):
            other(one(1))
    assert stages == ["compiling"]


def test_the_assistant_compiles_for_the_types_that_a_real_run_uses():
    agentgen.generalise(DATA / "balzers.gpkg", scale=50_000)
    used = restore.signatures
    compile_actions(tuple(ACTIONS))
    assert restore.signatures == used
