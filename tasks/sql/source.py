"""Where FPA-FOD comes from, and on what terms."""

from pathlib import Path

from ai4fire.data.downloads import download
from ai4fire.task import Source

URL = "https://www.fs.usda.gov/rds/archive/products/RDS-2013-0009.6/RDS-2013-0009.6_Data_Format4_SQLITE.zip"
CHECKSUM = "479596de101bd52a2cca6e73ab8cf0259b70e6a736ad9c0c746f96cc9efa5128"


def fetch(_: object) -> Path:
    return download(URL, "fpa-fod/" + URL.rpartition("/")[2], checksum=CHECKSUM)


FPA_FOD = Source(
    title="FPA-FOD, 6th edition: US wildfires, 1992-2020",
    terms=(
        "Short, Karen C. 2022. Spatial wildfire occurrence data for the United States, 1992-2020. 6th edition. "
        "Forest Service Research Data Archive, doi:10.2737/RDS-2013-0009.6 (4th edition: RDS-2013-0009.4). "
        "US government data, free to use with this citation."
    ),
    fetch=fetch,
    how="A SQLite file, its zip, or a CSV export of the 6th or 4th edition. It is only read, never changed.",
)
