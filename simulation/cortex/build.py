"""Building the LSV1M cortex from a seed."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from simulation.cortex import lsv1m
from simulation.cortex.model import Cortex, Population
from simulation.cortex.orientation import OrientationMap
from simulation.cortex.rules import ORIENTATION, X_UM, Y_UM
from simulation.cortex.wiring import Layer, Rows, wire
from simulation.parallel import core_count
from simulation.spec import LGN_MARGIN_UM


def plan_populations(sheet_um: float, density_per_mm2: float) -> tuple[Population, ...]:
    """`density_per_mm2` is that of the excitatory cells of one layer."""
    excitatory = round(density_per_mm2 * (sheet_um / 1000) ** 2)
    inhibitory = round(excitatory * lsv1m.INHIBITORY_SHARE)
    relay = round(lsv1m.LGN_DENSITY_PER_MM2 * ((sheet_um + 2 * LGN_MARGIN_UM) / 1000) ** 2)
    return (
        Population("L23E", excitatory, lsv1m.EXCITATORY),
        Population("L23I", inhibitory, lsv1m.INHIBITORY),
        Population("L4E", excitatory, lsv1m.EXCITATORY),
        Population("L4I", inhibitory, lsv1m.INHIBITORY),
        Population("LGN_ON", relay, lsv1m.LGN_ON),
        Population("LGN_OFF", relay, lsv1m.LGN_OFF),
    )


def build_cortex(sheet_um: float, density_per_mm2: float, *, seed: int) -> Cortex:
    populations = {p.name: p for p in plan_populations(sheet_um, density_per_mm2)}
    rng = np.random.default_rng(seed)
    orientations = OrientationMap(sheet_um, rng)
    sheets, depths_um, afferents = {}, [], {}
    for name, population in populations.items():
        count, is_lgn = population.count, name.startswith("LGN")
        sheet = sheets[name] = Layer.scatter(count, sheet_um + 2 * LGN_MARGIN_UM * is_lgn, rng)
        if is_lgn:
            sheet.cells[:, ORIENTATION] = np.nan
        else:
            sheet.orient(orientations.at(sheet.cells[:, X_UM], sheet.cells[:, Y_UM]), rng)
        depth_um = rng.uniform(*lsv1m.LAYER_23_DEPTH_UM, count)
        depths_um.append(depth_um if name.startswith("L23") else np.full(count, np.nan))
        afferents[name] = rng.integers(*lsv1m.AFFERENTS.get(name, (0, 1)), count)

    def wire_connection(connection: lsv1m.Connection, own_rng: np.random.Generator) -> Rows:
        source, target = connection.projection.source, connection.projection.target
        contacts = connection.contacts + connection.per_afferent * afferents[target]
        stride = populations[target].stride
        return wire(connection, sheets[source], sheets[target], contacts, stride, own_rng)

    work = list(zip(lsv1m.CONNECTIONS, rng.spawn(len(lsv1m.CONNECTIONS)), strict=True))
    work.sort(key=lambda job: -job[0].contacts * populations[job[0].projection.target].count)
    with ThreadPoolExecutor(core_count()) as pool:
        pending = {
            connection: pool.submit(wire_connection, connection, own) for connection, own in work
        }
    rows = [pending[connection].result() for connection in lsv1m.CONNECTIONS]

    cells = np.concatenate([sheet.cells for sheet in sheets.values()]).astype(np.float32)
    return Cortex(
        populations=tuple(populations.values()),
        projections=tuple(connection.projection for connection in lsv1m.CONNECTIONS),
        x_um=cells[:, X_UM].copy(),
        y_um=cells[:, Y_UM].copy(),
        depth_um=np.concatenate(depths_um).astype(np.float32),
        orientation_rad=cells[:, ORIENTATION].copy(),
        row_starts=np.concatenate([[0], *(part.lengths for part in rows)]).cumsum(),
        slots=np.concatenate([part.slots for part in rows]),
        weights=np.concatenate([part.weights for part in rows]),
    )
