"""Values from a separate, slow implementation of docs/reference/definitions.md."""

import pytest

from mazeworld import lab

ACTIONS = (
    "JJJLJJRLRRJLJJJJLJRLJRJJRRRRLLJRLJRRLLJJLLJRJRJLLLJJJJJRRLRJJJLLJRJLJRJJLRJLLLJJ"
    "LJRJLJJLJLRLRJRLJJRJJJLRLLRLRLJJJLJLRJLLRLRLLJLJJJJLJLRLJJJJJJJRJRRJRJJJJLLRJJRR"
    "LJJJRJJJLJJJRJJLLJRJJJJRJJJJJJJLJJRJLRJJLJLJJLRRJJLJJRJLRJJRRJJJJJLJJJRJRRJJJRJL"
)

OPTIONS = ("maze", "agent", "memory", "horizon", "slip", "sensor_noise")
FIGURES = ("pm", "pm_chance", "pm_max", "skill", "complexity", "pc", "pc_star", "brier_skill")

# OPTIONS: FIGURES, and for an agent that learns its learning area.
RUNS = {
    ("t", "oracle", 0, 1, 0.0, 0.0): (
        (180.0, 64.4963280577, 180, 1.0),
        (0.1540459518, 27.728271331, 17.7928730852, 1.0),
    ),
    ("t", "count", 0, 1, 0.0, 0.0): (
        (152.9038065735, 64.4963280577, 180, 0.7654083808),
        (0.1901552317, 29.0754587741, 13.6188141776, 0.7699518501, 0.2238530204),
    ),
    ("line", "oracle", 0, 1, 0.0, 0.0): (
        (60.0, 21.5643329313, 60, 1.0),
        (0.1278694688, 7.672168125, 4.9147483291, 1.0),
    ),
    ("line", "count", 0, 1, 0.0, 0.0): (
        (59.8256962498, 21.5643329313, 60, 0.995465052),
        (0.1320054449, 7.8973176523, 4.8924602012, 0.9984153202, 0.4994842268),
    ),
    ("u", "oracle", 0, 1, 0.0, 0.0): (
        (168.0, 60.4401809104, 168, 1.0),
        (0.1690275325, 28.3966254636, 18.1805708192, 1.0),
    ),
    ("u", "count", 0, 1, 0.0, 0.0): (
        (103.4757104554, 60.4401809104, 168, 0.4001078647),
        (0.1415506122, 14.6470501634, 7.2741893698, 0.4100838609, 0.1930469229),
    ),
    ("square", "oracle", 0, 1, 0.0, 0.0): (
        (72.0, 27.187387542, 72, 1.0),
        (0.1291586694, 9.2994241972, 5.7879373977, 1.0),
    ),
    ("square", "count", 0, 1, 0.0, 0.0): (
        (71.1987839899, 27.187387542, 72, 0.9821207476),
        (0.1504518721, 10.711990343, 5.6844534039, 0.9873158019, 0.5043613597),
    ),
    ("s", "oracle", 0, 1, 0.0, 0.0): (
        (168.0, 60.5832910698, 168, 1.0),
        (0.1606713801, 26.9927918582, 17.2587908705, 1.0),
    ),
    ("s", "count", 0, 1, 0.0, 0.0): (
        (145.456549534, 60.5832910698, 168, 0.7901308773),
        (0.1880846702, 27.3581471435, 13.6367035717, 0.8016207361, 0.2536030515),
    ),
    ("x", "oracle", 0, 1, 0.0, 0.0): (
        (180.0, 66.6039042568, 180, 1.0),
        (0.1716396348, 30.8951342589, 19.4632644579, 1.0),
    ),
    ("x", "count", 0, 1, 0.0, 0.0): (
        (122.7660567463, 66.6039042568, 180, 0.4952741285),
        (0.1867117569, 22.9218661488, 9.6396513413, 0.4893780369, 0.2055276428),
    ),
    ("t", "uniform", 0, 1, 0.0, 0.0): (
        (64.4963280577, 64.4963280577, 180, 0.0),
        (0.0055555556, 0.3583129337, 0.0, 0.0),
    ),
    ("t", "uniform", 0, 1, 0.2, 0.0): (
        (75.5317324288, 75.5317324288, 180, 0.0),
        (0.0055555556, 0.4196207357, 0.0, 0.0),
    ),
    ("u", "oracle", 1, 2, 0.1, 0.0): (
        (4224.0, 1830.4239198003, 4224, 1.0),
        (0.3015353788, 1273.6854399058, 721.7478699472, 1.0),
    ),
    ("t", "count", 1, 1, 0.0, 0.0): (
        (461.5373484291, 232.8755365556, 660, 0.53535171),
        (0.1577961636, 72.8288229311, 31.4499094304, 0.5356739799, 0.1386314928),
    ),
    ("t", "count", 0, 2, 0.0, 0.0): (
        (531.9542271397, 258.2158252673, 720, 0.5927842851),
        (0.1774067108, 94.3722497134, 41.7620997405, 0.5951551143, 0.1599259278),
    ),
    ("x", "count", 2, 2, 0.0, 0.0): (
        (4547.0708188379, 3687.764122566, 10416, 0.1277164939),
        (0.0643370946, 292.5453253771, 108.2112365216, 0.1274180477, 0.0254089978),
    ),
    ("t", "oracle", 0, 1, 0.0, 0.1): (
        (180.0, 111.7360448209, 180, 1.0),
        (0.3152490481, 56.7448286536, 21.5201468881, 1.0),
    ),
    ("x", "oracle", 1, 1, 0.1, 0.05): (
        (1236.0, 679.1484696291, 1236, 1.0),
        (0.3264893569, 403.5408451192, 181.8060980354, 1.0),
    ),
    ("..D.R/.#.#./^#D..", "count", 0, 1, 0.0, 0.0): (
        (119.9853354584, 81.0472480275, 204, 0.3166914673),
        (0.1643671119, 19.7216430551, 9.5801860752, 0.3433120962, 0.1417809195),
    ),
    ("..D.R/.#.#./^#D..", "count", 1, 2, 0.0, 0.0): (
        (2509.402411167, 2076.6030392356, 5472, 0.1274665015),
        (0.0736305038, 184.7685638634, 90.2395359282, 0.1335608781, 0.0338644137),
    ),
    ("..D.R/.#.#./^#D..", "oracle", 0, 2, 0.2, 0.1): (
        (816.0, 556.1226598482, 816, 1.0),
        (0.4424147982, 361.0104753701, 114.9735810124, 1.0),
    ),
}
DIVERSITIES = {"t t": 0.5216, "t x": 0.7603, "t line u square s x": 0.5029}


def check(summary, case):
    wanted = dict(zip((*FIGURES, "learning_area"), sum(RUNS[case], ()), strict=False))
    assert {name: summary[name] for name in wanted} == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("every", [1, 37])
@pytest.mark.parametrize("case", RUNS, ids=str)
def test_in_python(case, every):
    options = dict(zip(OPTIONS, case, strict=True))
    check(lab.run(actions=ACTIONS, every=every, **options).summary(), case)


@pytest.mark.parametrize("case", RUNS, ids=str)
def test_on_the_command_line(cli, case):
    options = [f"--{n.replace('_', '-')}={value}" for n, value in zip(OPTIONS, case, strict=True)]
    check(cli("run", *options, "--actions", ACTIONS, "--json").json, case)


@pytest.mark.parametrize("names", DIVERSITIES)
def test_several_mazes(cli, names):
    options = [f"--maze={name}" for name in names.split()]
    found = cli("run", *options, "--agent=oracle", "--steps=1", "--json").json
    assert found["diversity"] == pytest.approx(DIVERSITIES[names], rel=0.05)
    alone = [RUNS[name, "oracle", 0, 1, 0.0, 0.0] for name in names.split()]
    assert found["pm"] == sum(exact[0] for exact, _ in alone)
    assert found["pc"] == pytest.approx(found["diversity"] * sum(k[1] for _, k in alone))
