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
    "SMOOTHNESS",
    "--smoothness",
    "Smoothness (0 fits best, 10 is nearly round)",
    "The price of a ragged shape, against the fit.",
    default=1,
)
METHOD = o.Choice(
    "METHOD",
    "--method",
    "Method",
    "refined weighs fit against shape. The others are the published methods.",
    advanced=True,
    names=["refined", "ward", "kmedoids", "skater", "kmeans"],
)
ISLANDS = o.Choice(
    "ISLANDS",
    "--islands",
    "Islands",
    "separate gives each island its own clusters. link joins it to the nearest land.",
    advanced=True,
    names=["separate", "link"],
)
SIZES = [
    o.Number("MIN_SIZE", "--min-size", "Least size of a cluster", "No cluster is smaller.", advanced=True),
    o.Number("MAX_SIZE", "--max-size", "Greatest size of a cluster", "No cluster is larger.", advanced=True),
]
SEED = o.Number("SEED", "--seed", "Seed", "The same seed gives the same result.", advanced=True, whole=True)
OVERWRITE = o.Switch(
    "OVERWRITE",
    "--overwrite",
    "Overwrite, if the output file exists",
    "In a GeoPackage, only an earlier result is replaced: your own layers are kept.",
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
        o.EarlierResult(
            "PREVIOUS",
            "--previous",
            "Earlier result to carry forward",
            "Its regions, numbers and colours are kept where the data allow.",
            advanced=True,
        ),
        o.Switch(
            "DISTRICTS", "--vars=none", "Use no variables: make districts", "By shape and size alone.", advanced=True
        ),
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
        ISLANDS,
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

CLUSTER_RASTER = Tool(
    "clusterraster",
    "Cluster a raster",
    "cluster",
    "regionalisation,regionalization,zones,segmentation,management zones,climate,netcdf",
    [
        "Splits a raster into zones that are alike in their bands, each in one piece.",
        "The <b>bands</b> are the variables. They are scaled, so their units do not matter. Cells with no data stay "
        "holes. Sizes are counted in cells.",
        "You get the <b>zones</b> on the raster's own grid. The log tells how much they explain, and their averages.",
    ],
    [
        o.Stack("INPUT", "", "Raster", "Any raster that has a grid of its own.", required=True),
        COUNT,
        SMOOTHNESS,
        ISLANDS,
        *SIZES,
        SEED,
        OVERWRITE,
    ],
    Output("Zones", layer=None),
)

CLUSTER_RASTER_POLYGONS = replace(
    CLUSTER_RASTER,
    name="clusterrasterpolygons",
    title="Cluster a raster into polygons",
    help=[*CLUSTER_RASTER.help[:2], "You get a <b>region</b> for each zone, with its averages."],
    output=Output("Regions", layer="regions"),
)

NETWORK = o.Features("INPUT", "", "Sites", "The gauges, wells or stations of the network.", required=True)
SITE_ID = replace(ID, label="Field that names each site", help="As in the time series. If empty, it is guessed.")
INCLUDE_CLOSED = o.Switch(
    "INCLUDE_CLOSED",
    "--include-closed",
    "Count sites that no longer report as working",
    "Otherwise a site whose record has ended is taken as closed.",
    advanced=True,
)

SITES = Tool(
    "sites",
    "Choose sites to keep",
    "sites",
    "gauges,stations,network,monitoring,rationalisation,closure,budget",
    [
        "Chooses which sites of a network to keep, so that the others can best be estimated from them.",
        "Give the <b>number to keep</b>, or each site's <b>cost</b> and a <b>budget</b>. With a table of <b>time "
        "series</b>, the choice is tested on times that it has not seen.",
        "You get every site, with the kept one that stands for it and how well it is served, and the <b>area</b> that "
        "each kept site serves.",
    ],
    [
        NETWORK,
        SERIES,
        SITE_ID,
        replace(VARIABLES, help="Fields to compare, such as elevation, beside the time series or instead of them."),
        o.Text("K", "-k", "Number to keep (or a share, such as 70%)", "Leave it empty with a budget."),
        o.Field("COST", "--cost", "Cost of keeping each site", "In the budget's units.", numeric=True),
        o.Number("BUDGET", "--budget", "Budget", "The network costs no more than this."),
        o.Switch(
            "RANK", "--rank", "Rank all sites in one order of closure", "The site of rank 1 is the last to close."
        ),
        o.Marks("KEEP", "--keep", "Sites that must be kept", "A field of yes and no.", advanced=True),
        o.Marks("EXCLUDE", "--exclude", "Sites that may not be kept", "A field of yes and no.", advanced=True),
        o.Number(
            "TARGET",
            "--target",
            "Keep the fewest that reach this correlation",
            "Between the dropped sites and their estimates, on times held out. It replaces the number to keep.",
            advanced=True,
        ),
        INCLUDE_CLOSED,
        replace(LAND, advanced=True),
        SEED,
        OVERWRITE,
    ],
    Output("Reviewed sites", regions="Areas served"),
)

ADD_SITES = Tool(
    "addsites",
    "Find places for new sites",
    "sites",
    "gauges,stations,network,monitoring,design,gaps",
    [
        "Finds where new gauges would cut the network's error most.",
        "The <b>time series</b> show how fast likeness falls with distance in each part of the network. New sites "
        "are chosen among the <b>candidates</b>, or else anywhere on the <b>land</b>.",
        "You get the new sites, ranked from the most useful.",
    ],
    [
        NETWORK,
        replace(SERIES, required=True),
        SITE_ID,
        o.Number("ADD", "--add", "Number to add", "How many new sites.", required=True, default=5, whole=True),
        o.Features("CANDIDATES", "--candidates", "Candidates", "The places where a site could go."),
        replace(LAND, help="Without candidates, new sites lie within these polygons."),
        INCLUDE_CLOSED,
        OVERWRITE,
    ],
    Output("New sites"),
)

SAMPLES = [
    o.Features("INPUT", "", "Samples", "The points where the value was measured.", required=True),
    o.Field("VALUE", "--value", "Value to interpolate", "The field to predict.", required=True, numeric=True),
]
COVARIATES = o.Rasters(
    "COVARIATES", "--covariates", "Rasters that may help, such as elevation", "Each is used only if it does help."
)
MODEL = [
    o.Text(
        "REACH",
        "--reach",
        "Predict only this near a sample, such as 20km",
        "inf sets no limit. If it is empty, a grid's limit follows the gaps between samples.",
        advanced=True,
    ),
    o.Switch("LOG", "--log", "Always work on the value's logarithm", "Otherwise the data decide.", advanced=True),
    o.Choice(
        "METHOD", "--method", "Method", "idw is inverse distance weighting.", advanced=True, names=["kriging", "idw"]
    ),
    SEED,
    OVERWRITE,
]
CHOSEN_MODEL = (
    "The model is chosen by how well it predicts samples that were held out. The log names it, with its error."
)
ESTIMATES = (
    "<b>prediction</b>, <b>uncertainty</b> (the standard deviation of its error), and <b>lower</b> and <b>upper</b> "
    "(the 95% interval)."
)

INTERPOLATE = Tool(
    "interpolate",
    "Interpolate to a raster",
    "interpolate",
    "kriging,idw,surface,grid,uncertainty,geostatistics",
    [
        "Predicts a value on a grid by kriging, with its uncertainty.",
        f"Give a <b>cell size</b>, or a <b>raster to match</b>. {CHOSEN_MODEL}",
        f"You get four bands: {ESTIMATES}",
    ],
    [
        *SAMPLES,
        o.Text("CELL", "--cell", "Cell size, such as 500m", "Leave it empty to match a raster."),
        o.Raster("LIKE", "--like", "Raster to match", "The result has its CRS, extent and cells."),
        replace(LAND, help="Cells outside these polygons get no data."),
        COVARIATES,
        *MODEL,
    ],
    Output("Prediction", layer=None),
)

INTERPOLATE_AT = Tool(
    "interpolateat",
    "Interpolate to points or polygons",
    "interpolate",
    "kriging,idw,block,areal average,uncertainty,geostatistics",
    [
        "Predicts a value at points, or its average over polygons, with its uncertainty.",
        CHOSEN_MODEL,
        f"You get the features with four more fields: {ESTIMATES}",
    ],
    [
        *SAMPLES,
        o.Features("AT", "--at", "Where to predict", "Points or polygons, in any CRS.", required=True),
        replace(
            COVARIATES,
            fields=o.Fields("COVARIATE_FIELDS", "", "Fields that may help", "Both layers must have them."),
        ),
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
        "If the points have the fields that the regions were made from, those that are <b>unlike</b> their region "
        "are flagged too, and the most <b>similar</b> sites there are named.",
    ],
    [
        o.EarlierResult("RESULT", "", "Regions", "A layer of an earlier result.", required=True),
        o.Features("INPUT", "", "New points", "The points to assign.", required=True),
        ID,
        OVERWRITE,
    ],
    Output("Assigned points"),
)

TOOLS = [CLUSTER, CLUSTER_RASTER, CLUSTER_RASTER_POLYGONS, SITES, ADD_SITES, INTERPOLATE, INTERPOLATE_AT, ASSIGN]
