"""FPA-FOD's columns and codes, in the layout of its 6th edition."""

from datetime import date
from typing import NamedTuple

TABLE = "Fires"
CAUSE, ORIGIN = "NWCG_GENERAL_CAUSE", "NWCG_CAUSE_CLASSIFICATION"
MISSING_CAUSE = "Missing data/not specified/undetermined"


class Column(NamedTuple):
    type: str
    about: str


# No description gives the date format: only one arm states it.
COLUMNS = {
    "FOD_ID": Column("INTEGER", "number of the record in this database"),
    "FPA_ID": Column("TEXT", "key that traces the record to its source"),
    "SOURCE_SYSTEM_TYPE": Column("TEXT", "kind of source: federal, non-federal or interagency"),
    "SOURCE_SYSTEM": Column("TEXT", "reporting system that the record came from"),
    "NWCG_REPORTING_AGENCY": Column("TEXT", "standard code of the agency that filed the report"),
    "NWCG_REPORTING_UNIT_ID": Column("TEXT", "standard code of the unit that filed the report"),
    "NWCG_REPORTING_UNIT_NAME": Column("TEXT", "standard name of that unit"),
    "SOURCE_REPORTING_UNIT": Column("TEXT", "the unit's code in the source system"),
    "SOURCE_REPORTING_UNIT_NAME": Column("TEXT", "the unit's name in the source system"),
    "LOCAL_FIRE_REPORT_ID": Column("TEXT", "the report's number within its unit and year"),
    "LOCAL_INCIDENT_ID": Column("TEXT", "the incident's number at the local office"),
    "FIRE_CODE": Column("TEXT", "accounting code for suppression costs"),
    "FIRE_NAME": Column("TEXT", "name of the fire, if it has one"),
    "ICS_209_PLUS_INCIDENT_JOIN_ID": Column("TEXT", "key of the incident in ICS-209-PLUS"),
    "ICS_209_PLUS_COMPLEX_JOIN_ID": Column("TEXT", "key of its complex in ICS-209-PLUS"),
    "MTBS_ID": Column("TEXT", "key of the perimeter in Monitoring Trends in Burn Severity"),
    "MTBS_FIRE_NAME": Column("TEXT", "name of that perimeter"),
    "COMPLEX_NAME": Column("TEXT", "complex that the fire was managed in, if any"),
    "FIRE_YEAR": Column("INTEGER", "calendar year of discovery"),
    "DISCOVERY_DATE": Column("TEXT", "date of discovery"),
    "DISCOVERY_DOY": Column("INTEGER", "day of the year of discovery"),
    "DISCOVERY_TIME": Column("TEXT", "time of day of discovery"),
    ORIGIN: Column("TEXT", "broad origin: human, natural or undetermined"),
    CAUSE: Column("TEXT", "category of event or activity that started the fire"),
    "NWCG_CAUSE_AGE_CATEGORY": Column("TEXT", "marks fires attributed to a minor"),
    "CONT_DATE": Column("TEXT", "date of containment"),
    "CONT_DOY": Column("INTEGER", "day of the year of containment"),
    "CONT_TIME": Column("TEXT", "time of day of containment"),
    "FIRE_SIZE": Column("REAL", "acres inside the final perimeter"),
    "FIRE_SIZE_CLASS": Column(
        "TEXT", "A up to 0.25 acres, B under 10, C under 100, D under 300, E under 1000, F under 5000, G the rest"
    ),
    "LATITUDE": Column("REAL", "latitude of the fire, in degrees"),
    "LONGITUDE": Column("REAL", "longitude of the fire, in degrees"),
    "OWNER_DESCR": Column("TEXT", "owner or manager of the land where it started"),
    "STATE": Column("TEXT", "two-letter postal code of the state or territory"),
    "COUNTY": Column("TEXT", "county as the report gave it: a name or a number"),
    "FIPS_CODE": Column("TEXT", "FIPS code of the county"),
    "FIPS_NAME": Column("TEXT", "FIPS name of the county"),
}

# Each cause, as one would say that a fire was started "by" it.
CAUSES = {
    "Arson/incendiarism": "arson",
    "Debris and open burning": "the burning of debris or other open burning",
    "Equipment and vehicle use": "machinery or vehicles",
    "Firearms and explosives use": "guns or explosives",
    "Fireworks": "fireworks",
    MISSING_CAUSE: "something undetermined",
    "Misuse of fire by a minor": "a minor who misused fire",
    "Natural": "nature, lightning for example",
    "Other causes": "a known cause that fits no named category",
    "Power generation/transmission/distribution": "power plants or power lines",
    "Railroad operations and maintenance": "the running or upkeep of railroads",
    "Recreation and ceremony": "recreational or ceremonial fire, campfires for example",
    "Smoking": "smoking",
}

OLDER_CAUSES = {
    "Arson": "Arson/incendiarism",
    "Campfire": "Recreation and ceremony",
    "Children": "Misuse of fire by a minor",
    "Debris Burning": "Debris and open burning",
    "Equipment Use": "Equipment and vehicle use",
    "Lightning": "Natural",
    "Miscellaneous": "Other causes",
    "Missing/Undefined": MISSING_CAUSE,
    "Powerline": "Power generation/transmission/distribution",
    "Railroad": "Railroad operations and maintenance",
    "Structure": "Other causes",
}

_STATES = (
    "AK Alaska,AL Alabama,AR Arkansas,AZ Arizona,CA California,CO Colorado,CT Connecticut,DC District of Columbia,"
    "DE Delaware,FL Florida,GA Georgia,HI Hawaii,IA Iowa,ID Idaho,IL Illinois,IN Indiana,KS Kansas,KY Kentucky,"
    "LA Louisiana,MA Massachusetts,MD Maryland,ME Maine,MI Michigan,MN Minnesota,MO Missouri,MS Mississippi,"
    "MT Montana,NC North Carolina,ND North Dakota,NE Nebraska,NH New Hampshire,NJ New Jersey,NM New Mexico,"
    "NV Nevada,NY New York,OH Ohio,OK Oklahoma,OR Oregon,PA Pennsylvania,PR Puerto Rico,RI Rhode Island,"
    "SC South Carolina,SD South Dakota,TN Tennessee,TX Texas,UT Utah,VA Virginia,VT Vermont,WA Washington,"
    "WI Wisconsin,WV West Virginia,WY Wyoming"
)
STATES = {entry[:2]: entry[3:] for entry in _STATES.split(",")}
STATE_CODES = {spelling.casefold(): code for code, name in STATES.items() for spelling in (code, name)}

SIZE_CLASSES = "ABCDEFG"
CLASS_STARTS = (0.250001, 10, 100, 300, 1000, 5000)  # acres at which B to G begin
LARGE_CLASSES = {
    "E": "at least 300 but under 1,000 acres",
    "F": "at least 1,000 but under 5,000 acres",
    "G": "5,000 acres or more",
}


class Season(NamedTuple):
    start: tuple[int, int]  # month, day
    end: tuple[int, int]
    words: str

    def days(self, year: int) -> tuple[int, int]:
        """Its first and last day of that year."""
        return date(year, *self.start).timetuple().tm_yday, date(year, *self.end).timetuple().tm_yday


SEASONS = {
    "spring": Season((3, 1), (5, 31), "March 1 through May 31"),
    "summer": Season((6, 1), (8, 31), "June 1 through August 31"),
    "autumn": Season((9, 1), (11, 30), "September 1 through November 30"),
}


def literal(value: object) -> str:
    """The value as SQL."""
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)
