"""Maps: a table's rows laid out on a landscape whose valleys are its clusters."""

from skswarm.maps.ants.a4c import A4C
from skswarm.maps.ants.atta import ATTA
from skswarm.maps.ants.emergent import EmergentACC
from skswarm.maps.ants.lumer_faieta import LumerFaieta
from skswarm.maps.ants.prey import PreyModel
from skswarm.maps.kuntz import kuntz_dissimilarity
from skswarm.maps.landscape.umatrix import p_matrix, u_matrix, u_star_matrix
from skswarm.maps.som.esom import ESOM
from skswarm.maps.som.ustarc import UStarC
from skswarm.maps.swarm.swarm_map import SwarmMap

__all__ = [
    "A4C",
    "ATTA",
    "ESOM",
    "EmergentACC",
    "LumerFaieta",
    "PreyModel",
    "SwarmMap",
    "UStarC",
    "kuntz_dissimilarity",
    "p_matrix",
    "u_matrix",
    "u_star_matrix",
]
