"""Values from a separate, slow implementation of the definitions in docs/measures.md."""

import pytest

from mazeworld import lab

ACTIONS = (
    "JJJLJJRLRRJLJJJJLJRLJRJJRRRRLLJRLJRRLLJJLLJRJRJLLLJJJJJRRLRJJJLLJRJLJRJJLRJLLLJJ"
    "LJRJLJJLJLRLRJRLJJRJJJLRLLRLRLJJJLJLRJLLRLRLLJLJJJJLJLRLJJJJJJJRJRRJRJJJJLLRJJRR"
    "LJJJRJJJLJJJRJJLLJRJJJJRJJJJJJJLJJRJLRJJLJLJJLRRJJLJJRJLRJJRRJJJJJLJJJRJRRJJJRJL"
)

# (maze, agent, memory, horizon, slip): (pm, pm_chance, pm_max, skill), (complexity, pc, pc_star)
RUNS = {
    ("t", "oracle", 0, 1, 0.0): (
        (180.0, 64.4963280577, 180, 1.0),
        (0.1777777778, 32.0, 20.5339861231),
    ),
    ("t", "count", 0, 1, 0.0): (
        (152.9038065735, 64.4963280577, 180, 0.7654083808),
        (0.187037037, 28.5986749332, 15.7168850695),
    ),
    ("line", "oracle", 0, 1, 0.0): (
        (60.0, 21.5643329313, 60, 1.0),
        (0.2166666667, 13.0, 8.3277278649),
    ),
    ("line", "count", 0, 1, 0.0): (
        (59.8256962498, 21.5643329313, 60, 0.995465052),
        (0.2277777778, 13.6269641458, 8.2899620523),
    ),
    ("u", "oracle", 0, 1, 0.0): (
        (168.0, 60.4401809104, 168, 1.0),
        (0.1944444444, 32.6666666667, 20.9144092674),
    ),
    ("u", "count", 0, 1, 0.0): (
        (103.4757104554, 60.4401809104, 168, 0.4001078647),
        (0.1071428571, 11.0866832631, 8.3680196338),
    ),
    ("square", "oracle", 0, 1, 0.0): (
        (72.0, 27.187387542, 72, 1.0),
        (0.1990740741, 14.3333333333, 8.9210293319),
    ),
    ("square", "count", 0, 1, 0.0): (
        (71.1987839899, 27.187387542, 72, 0.9821207476),
        (0.2314814815, 16.4811999977, 8.7615279966),
    ),
    ("s", "oracle", 0, 1, 0.0): (
        (168.0, 60.5832910698, 168, 1.0),
        (0.1904761905, 32.0, 20.4603255105),
    ),
    ("s", "count", 0, 1, 0.0): (
        (145.456549534, 60.5832910698, 168, 0.7901308773),
        (0.1845238095, 26.8401966402, 16.1663349456),
    ),
    ("x", "oracle", 0, 1, 0.0): (
        (180.0, 66.6039042568, 180, 1.0),
        (0.212962963, 38.3333333333, 24.1491685379),
    ),
    ("x", "count", 0, 1, 0.0): (
        (122.7660567463, 66.6039042568, 180, 0.4952741285),
        (0.1703703704, 20.9156985568, 11.9604584005),
    ),
    ("t", "uniform", 0, 1, 0.0): (
        (64.4963280577, 64.4963280577, 180, 0.0),
        (0.0166666667, 1.074938801, 0.0),
    ),
    ("t", "uniform", 0, 1, 0.2): (
        (75.5317324288, 75.5317324288, 180, 0.0),
        (0.0166666667, 1.2588622071, 0.0),
    ),
    ("u", "oracle", 1, 2, 0.1): (
        (4224.0, 1830.4239198003, 4224, 1.0),
        (0.0798611111, 337.3333333333, 191.1536452937),
    ),
    ("t", "count", 1, 1, 0.0): (
        (461.5373484291, 232.8755365556, 660, 0.53535171),
        (0.1005050505, 46.3868345138, 25.8688110402),
    ),
    ("t", "count", 0, 2, 0.0): (
        (531.9542271397, 258.2158252673, 720, 0.5927842851),
        (0.1106481481, 58.8597501326, 31.5559546603),
    ),
    ("x", "count", 2, 2, 0.0): (
        (4547.0708188379, 3687.764122566, 10416, 0.1277164939),
        (0.0282578085, 128.4902564335, 46.3092830428),
    ),
}
DIVERSITIES = {"t t": 0.5216, "t x": 0.7603, "t line u square s x": 0.5029}


def check(found, case):
    exact, compressed = RUNS[case]
    names = ("pm", "pm_chance", "pm_max", "skill")
    assert [found[name] for name in names] == pytest.approx(exact, abs=1e-9)
    # Builds of zlib differ by a few bytes.
    names = ("complexity", "pc", "pc_star")
    assert [found[name] for name in names] == pytest.approx(compressed, rel=0.05)


@pytest.mark.parametrize("case", RUNS, ids=str)
def test_in_python(case):
    maze, agent, memory, horizon, slip = case
    result = lab.run(maze, agent, actions=ACTIONS, memory=memory, horizon=horizon, slip=slip)
    check(vars(result.final), case)


@pytest.mark.parametrize("case", RUNS, ids=str)
def test_on_the_command_line(cli, case):
    names = ("maze", "agent", "memory", "horizon", "slip")
    options = [f"--{name}={value}" for name, value in zip(names, case, strict=True)]
    check(cli("run", *options, "--actions", ACTIONS, "--json").json, case)


@pytest.mark.parametrize("names", DIVERSITIES)
def test_several_mazes(cli, names):
    options = [f"--maze={name}" for name in names.split()]
    found = cli("run", *options, "--agent=oracle", "--steps=1", "--json").json
    assert found["diversity"] == pytest.approx(DIVERSITIES[names], rel=0.05)
    alone = [RUNS[name, "oracle", 0, 1, 0.0] for name in names.split()]
    assert found["pm"] == sum(exact[0] for exact, _ in alone)
    assert found["pc"] == pytest.approx(found["diversity"] * sum(k[1] for _, k in alone), rel=0.05)
