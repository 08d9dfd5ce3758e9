"""The tools: for each, its command, its help, and the options in its dialog.

Saved models and scripts use the names of tools and options, and the positions of choices, so those never change.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from . import options as o
from .outputs import Output


@dataclass(frozen=True)
class Tool:
    """An entry in the toolbox. `help` is in paragraphs, of which the first is also its tooltip."""

    name: str
    title: str
    command: str
    tags: str
    help: Sequence[str]
    options: Sequence[o.Option]
    output: Output


ID = o.Field("ID", "--id", "Field that names each feature", "It labels the results. If empty, it is guessed.")
VARIABLES = o.Fields(
    "VARIABLES", "--vars", "Variables", "The fields to compare. If none is chosen, all the measurements are used."
)
SERIES = o.Table(
    "SERIES",
    "--series",
    "Table of time series",
    "A column for each site, headed by its name, or a row for each site and time.",
)
LAND = o.Features("LAND", "--land", "Land", "Points are no neighbours across water.", kinds=[o.POLYGONS])
LOG = o.Fields("LOG", "--log", "Variables to take the logarithm of", "For skewed values.", advanced=True, numeric=True)
COUNT = o.Text(
    "K",
    "-k",
    "Number of clusters (or auto, or max)",
    "auto chooses it from the data. max makes as many as the least size allows.",
    default="5",
)
SMOOTHNESS = o.Number(
    "SMOOTHNESS", "--smoothness", "Smoothness (0 fits best, 10 is nearly round)", "If it is not set, it is 1."
)
METHOD = o.Choice(
    "METHOD",
    "--method",
    "Method",
    "refined weighs fit against shape. The others are the published methods.",
    advanced=True,
    names=["refined", "ward", "kmedoids", "skater", "kmeans"],
)
SIZES = [
    o.Number("MIN_SIZE", "--min-size", "Least size of a cluster", "No cluster is smaller.", advanced=True),
    o.Number("MAX_SIZE", "--max-size", "Greatest size of a cluster", "No cluster is larger.", advanced=True),
]
SEED = o.Number("SEED", "--seed", "Seed", "The same seed gives the same result.", advanced=True, whole=True)
OVERWRITE = o.Switch(
    "OVERWRITE",
    "--overwrite",
    "Replace an earlier result in the output file",
    "A GeoPackage keeps its other layers either way.",
)

CLUSTER = Tool(
    "cluster",
    "Cluster points or polygons",
    "cluster",
    "regionalisation,regionalization,regions,zones,districts,skater,ward,max-p",
    [
        "Splits points or polygons into clusters that are alike in their data and connected on the map.",
        "Choose the <b>variables</b> to compare, or a table of <b>time series</b>. Variables are scaled, so their "
        "units do not matter. Points are neighbours where a triangulation joins them, and polygons where they touch.",
        "You get the features with their <b>cluster</b>, and a <b>region</b> for each cluster with its averages. "
        "A star marks each cluster's most typical point. The log tells how much the clusters explain, and whatever "
        "was guessed or left out.",
    ],
    [
        o.Features("INPUT", "", "Points or polygons", "The features to cluster.", required=True),
        VARIABLES,
        COUNT,
        SMOOTHNESS,
        ID,
        LAND,
        replace(SERIES, advanced=True),
        LOG,
        o.Fields(
            "CATEGORIES", "--categories", "Variables whose numbers are codes", "Such as soil classes.", advanced=True
        ),
        o.Features(
            "BARRIERS",
            "--barriers",
            "Barriers",
            "Points are no neighbours across these.",
            advanced=True,
            kinds=[o.LINES],
        ),
        o.Choice(
            "ISLANDS",
            "--islands",
            "Islands",
            "separate gives each island its own clusters. link joins it to the nearest land.",
            advanced=True,
            names=["separate", "link"],
        ),
        *SIZES,
        o.Field(
            "SIZE_BY", "--size-by", "Size is the sum of", "If empty, features are counted.", advanced=True, numeric=True
        ),
        METHOD,
        SEED,
        OVERWRITE,
    ],
    Output("Clusters", regions="Regions"),
)

GAUGES = o.Features("INPUT", "", "Sites", "The gauges, wells or stations of the network.", required=True)
SITE_ID = replace(ID, label="Field that names each site", help="As in the time series. If empty, it is guessed.")

SITES = Tool(
    "sites",
    "Choose sites to keep",
    "sites",
    "gauges,stations,network,monitoring,rationalisation,closure",
    [
        "Chooses which sites of a network to keep, so that the others can best be estimated from them.",
        "Give the <b>number to keep</b>. With a table of <b>time series</b>, the choice is tested on times that it "
        "has not seen.",
        "You get every site, with the kept one that stands for it and how well it is served, and the <b>area</b> that "
        "each kept site serves.",
    ],
    [
        GAUGES,
        SERIES,
        SITE_ID,
        replace(VARIABLES, help="Fields to compare, such as elevation, beside the time series or instead of them."),
        o.Text("K", "-k", "Number of sites to keep (or a share, such as 70%)", "Leave it empty with a budget."),
        o.Number(
            "TARGET",
            "--target",
            "Instead, the fewest that reach this correlation",
            "Between the dropped sites and their estimates, on times held out.",
            advanced=True,
        ),
        replace(LAND, advanced=True),
        SEED,
        OVERWRITE,
    ],
    Output("Sites", regions="Areas served"),
)

SAMPLES = [
    o.Features("INPUT", "", "Samples", "The points where the value was measured.", required=True),
    o.Field("VALUE", "--value", "Value to interpolate", "The field to predict.", required=True),
]
MODEL = [
    o.Choice(
        "METHOD", "--method", "Method", "idw is inverse distance weighting.", advanced=True, names=["kriging", "idw"]
    ),
    SEED,
    OVERWRITE,
]
CHOSEN_MODEL = (
    "The model is chosen by how well it predicts samples that were held out. The log names it, with its error."
)

INTERPOLATE = Tool(
    "interpolate",
    "Interpolate to a raster",
    "interpolate",
    "kriging,idw,surface,grid,uncertainty,geostatistics",
    [
        "Predicts a value on a grid by kriging, with its uncertainty.",
        CHOSEN_MODEL,
    ],
    [
        *SAMPLES,
        o.Text("CELL", "--cell", "Cell size, such as 500m", "Leave it empty to match a raster."),
        *MODEL,
    ],
    Output("Prediction", raster=True),
)

INTERPOLATE_AT = Tool(
    "interpolateat",
    "Interpolate to points or polygons",
    "interpolate",
    "kriging,idw,block,areal average,uncertainty,geostatistics",
    [
        "Predicts a value at points, or its average over polygons, with its uncertainty.",
        CHOSEN_MODEL,
    ],
    [
        *SAMPLES,
        o.Features("AT", "--at", "Where to predict", "Points or polygons, in any CRS.", required=True),
        *MODEL,
    ],
    Output("Predictions"),
)

ASSIGN = Tool(
    "assign",
    "Assign points to regions",
    "assign",
    "ungauged,classify,locate,regions",
    [
        "Gives new points the region that they lie in, and flags those outside all regions.",
        "The <b>regions</b> are a result of clustering, or of choosing sites. The points may be in any CRS.",
    ],
    [
        o.EarlierResult("RESULT", "", "Regions", "A layer of an earlier result.", required=True),
        o.Features("INPUT", "", "New points", "The points to assign.", required=True),
        ID,
        OVERWRITE,
    ],
    Output("Assigned points"),
)

TOOLS = [CLUSTER, SITES, INTERPOLATE, INTERPOLATE_AT, ASSIGN]
