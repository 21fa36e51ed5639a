"""Column names: telling them apart, and what they say about their column."""

import re
from collections.abc import Hashable, Iterable
from functools import lru_cache

EXACT_DIGITS = 15  # a float holds any whole number of this many digits

_ENTITY = (
    "sample|subject|patient|participant|respondent|case|record|specimen|item|customer|client|user|student"
    "|employee|person|animal|order|invoice|account|transaction|product|part|serial|ticket|lab|batch|lot|run"
    "|site|station|plot|well|store|group|class|cluster|category|region|country|replicate|rep|trial|probe"
    "|subj|block|firm|state|county|visit|wave|occasion|session|family"
)
# Who or what took the reading. Under these names, whole numbers are labels however they are spread.
_RECORDER = (
    "enumerator|interviewer|observer|rater|operator|technician|assessor|inspector|examiner|analyst|surveyor"
    "|coder|collector|supervisor|cashier|clerk|station|site|instrument|machine|device|logger|tag"
)
# Alone, these may head a count: 12 staff, 3 doctor visits.
_NUMBERED = (
    "phone|staff|worker|agent|officer|nurse|doctor|teacher|driver|judge|member|pupil|team|badge|bib|school"
    "|clinic|hospital|household|hh|house|street|room|ward|village|district|tract|branch|sensor|meter|vehicle"
    "|form|questionnaire|interview|receipt|policy|flight|precinct|town|city|study|child|party|geo"
    "|game|match|plant|route"
)
# Numbered areas. Other words before them make an amount: "votes in district".
_AREA = (
    r"(?:(?:congressional|council|electoral|election|voting|senate|house|school|police|census) )?"
    r"(?:precinct|ward|district|tract|constituency|borough)"
)
# As the last word of a name, these make whole numbers that repeat into codes: end_station, hotel_market.
_NOMINAL = (
    "name|type|status|(?:sub)?category|class|cluster|group|channel|market|zone|station|site|region|continent|country"
    "|city|season|race|ethnicity|occupation|industry|sector|department|dept|course"
)
_AMOUNT = r"\b(?:per|in|of|at|to|by|n|num|number|total|count|size|pop|population|days|years|mean|avg)\b"
_CLASSIFICATION = (
    r"fips(?: \w+)?|(?:state|county|st|co) ?(?:fips|fp)|naics|isco|icd(?: ?\d+)?|iso n(?:um|umeric|3)"
)
_SUFFIX = r"(?: ?(?:id|code|no|nr|num|number|name))?"
_LABORATORY = "lab|laboratory|labor|laboratoire|laboratorio|labo"
_RESULT = "result|value|reading|measurement|measured|found|reported|ergebnis|messwert|résultat|resultado"
_UNCERTAINTY = r"u|uc|k|n|z|en|s|sd|se|sem|rsd|cv|std|stdev|lod|loq|z score|.*\b(?:unc|uncertainty)\b.*"
_MATERIAL = "material|sample|specimen|item|level|analyte|measurand|probe"
_SAMPLE = (
    "sample|specimen|material|standard|calibrator|pool|extract|tube|vial|probe|échantillon|muestra|campione"
    "|dose|conc|concentration|dilution"
)
_REPLICATE = "rep|repl|replicate|replication|repeat|repetition|duplicate|dup|determination|aliquot"
_READING = "run|trial|injection|well"
_PERSON = (
    "name|person|player|athlete|rider|driver|coach|author|artist|actor|director|candidate|senator|judge"
    "|winner|patient|student|pupil|teacher|employee|customer|donor|owner|member"
)
_PART_OF_NAME = "first|given|middle|last|family|fore|sur"
_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
# The ends of ordinary words, such as paid, steroid, fluid, hybrid, valid and Madrid.
_WORDS_IN_ID = ("aid", "oid", "uid", "acid", "bid", "brid", "drid", "grid", "vid", "lid", "pid", "mid")
_ID = re.compile(
    rf"(?:.* )?(?:p?id(?:s|num|no)?|objectid|area ?key|uuid|guid|identifier|ean|isbn|sku|zip|fips|phone)"
    r"(?: \d+)?"
    rf"|{_CLASSIFICATION}"
    rf"|id .*|(?!.*\bof\b).*code ?\d?|(?:{_ENTITY}|{_RECORDER}|{_NUMBERED})id\w?"
    rf"|(?:.* )?(?:{_ENTITY}|{_RECORDER}|{_NUMBERED}) ?(?:no|nr|num|number|#|key)"
)
_COUNTER = re.compile(
    r"#|n°|nº|№|no|nr|sl? no|idx|row ?names?|row|(?:row|line|obs) ?(?:no|nr|num|number|#)"
    r"|column 1|unnamed 0(?: \d+)?|level 0"  # what we and pandas call a first column that has no header
)
_PERHAPS_COUNTER = re.compile(r"no|num|number|index|seq|line|obs|observation")
_DATE = re.compile(r"(?:.* )?(?:date|datum|fecha|datetime|timestamp|dob)|date .*")
_DURATION = re.compile(
    r"\b(?:duration|dauer|durée|duración|elapsed|(?:run|cycle|lead|wait|hold|up|down) ?time|lap|split|pace"
    r"|latency|delay|length)\b"
)
_MOMENT = re.compile(r"\b(?:start|end|begin|clock|of day|uhrzeit|utc|gmt|local|arrival|departure|at)\b")
_TIME = re.compile(
    r"(?:elapsed )?(?:t|time|zeit|temps|tiempo|elapsed|period|seconds?|minutes?|hours?|days?|weeks?)(?: \w+)?"
)


def distinct_names(names: Iterable[Hashable]) -> list[Hashable]:
    """Tell repeated names apart: lead, lead (2), lead (3). The others stay as they are."""
    names = list(names)
    taken, seen, result = set(names), set(), []
    for name in names:
        new, copy = name, 1
        while name in seen and new in taken:
            copy += 1
            new = f"{name} ({copy})"
        seen.add(name)
        taken.add(new)
        result.append(new)
    return result


def full_names(headers: Iterable[str]) -> list[str]:
    """A distinct name for each column of a file. One without a header is called by its place: column 3."""
    return [str(name) for name in distinct_names(name or f"column {j}" for j, name in enumerate(headers, 1))]


@lru_cache(maxsize=4096)
def words_of(name: Hashable) -> str:
    """SampleID, sample_id and "Sample Id." are all "sample id"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+°?|[#№]", spaced.lower()))


def stem_of(name: Hashable) -> str:
    """What the columns of a series share: pop_1990 and pop_2000 are both "pop_#"."""
    return re.sub(rf"\d+|(?<![a-z])(?:{_MONTHS})(?![a-z])", "#", str(name).lower())


def says_id(name: Hashable) -> bool:
    """As "id", "PatientID", "sample no" and "zip code" do, but not "acid", "NO" or "no of rooms"."""
    return _ID.fullmatch(words_of(name)) is not None


def says_counter(name: Hashable) -> bool:
    """As "No." and "row" do, but not NO, which is also nitric oxide."""
    return name != "NO" and _COUNTER.fullmatch(words_of(name)) is not None


def is_plain_no(name: Hashable) -> bool:
    """Without a full stop, "no" is an answer or a gas as often as a number."""
    return str(name).strip().lower() == "no"


def hints_at_counter(name: Hashable) -> bool:
    """As "index" and "number" do. They name measurements too, so the values must decide."""
    return _PERHAPS_COUNTER.fullmatch(words_of(name)) is not None


def says_entity(name: Hashable) -> bool:
    """As "subject" and "batch" do."""
    return re.fullmatch(_ENTITY, words_of(name)) is not None


def says_category(name: Hashable) -> bool:
    """As "end station" and "site name" do, but not "pupils in class"."""
    words = words_of(name)
    return re.fullmatch(f"(?:.* )?(?:{_NOMINAL})", words) is not None and not re.search(_AMOUNT, words)


def ends_in_number(name: Hashable) -> bool:
    """As "provnum" and "permit no" do. They head counts too, so the values must decide."""
    return re.search(r"(?:num|number| no| nr)$", words_of(name)) is not None


def ends_in_id(name: Hashable) -> bool:
    """As "geonameid" does, but not "paid", "covid" or "hybrid". The values must agree."""
    words = words_of(name)
    return words.endswith("id") and not words.endswith(_WORDS_IN_ID)


def may_number_things(name: Hashable) -> bool:
    """As "school", "dept" and "intnum" do. They head counts too, so the values must decide."""
    is_a_thing = re.fullmatch(f"{_ENTITY}|{_NUMBERED}|{_NOMINAL}", words_of(name)) is not None
    return is_a_thing or ends_in_number(name) or ends_in_id(name)


def says_part_of_name(name: Hashable) -> bool:
    """As "first name" and "surname" do, which many people share."""
    return re.search(rf"\b(?:{_PART_OF_NAME}) ?name$|^name (?:{_PART_OF_NAME})$", words_of(name)) is not None


def says_person(name: Hashable) -> bool:
    """As "player", "author name" and "surname" do."""
    return (
        says_part_of_name(name)
        or re.fullmatch(f"(?:full )?(?:{_PERSON})(?: ?name)?", words_of(name)) is not None
    )


def says_name(name: Hashable) -> bool:
    """As "name", "county name" and "title" do."""
    return re.fullmatch(r"(?:.* )?(?:name|title)", words_of(name)) is not None and not says_part_of_name(name)


def says_recorder(name: Hashable) -> bool:
    """As "interviewer" and "station" do."""
    return re.fullmatch(_RECORDER, words_of(name)) is not None


def says_area(name: Hashable) -> bool:
    """As "precinct" and "congressional district" do."""
    return re.fullmatch(_AREA, words_of(name)) is not None


def says_phone(name: Hashable) -> bool:
    return "phone" in words_of(name)


def says_sample(name: Hashable) -> bool:
    """As "sample id", "lab" and "dose (mg)" do: rows that share one may be replicates."""
    pattern = rf"\b(?:{_SAMPLE})(?:id|no|name)?\b(?! (?:size|type|date|time|count))"
    return says_laboratory(name) or re.search(pattern, words_of(name)) is not None


def says_reading(name: Hashable) -> bool:
    """As "rep" and "injection no" do, which only tell one sample's readings apart."""
    return re.fullmatch(f"(?:{_REPLICATE}|{_READING}){_SUFFIX}", words_of(name)) is not None


def says_laboratory(name: Hashable) -> bool:
    """As "Lab" and "laboratory code" do."""
    return re.fullmatch(f"(?:{_LABORATORY}){_SUFFIX}", words_of(name)) is not None


def says_one_laboratory(name: Hashable) -> bool:
    """As "Lab 3" and "lab_B" do."""
    return re.fullmatch(rf"(?:{_LABORATORY})(?: ?\d+| [a-z])", words_of(name)) is not None


def says_subject(name: Hashable) -> bool:
    """As "patient id", "student" and "sex" do: the rows are of people or animals."""
    subject = "patient|subject|student|pupil|donor|employee|person|animal|mouse|rat|sex|gender"
    return re.fullmatch(f"(?:{subject}){_SUFFIX}", words_of(name)) is not None


def says_result(name: Hashable) -> bool:
    """As "result", "value (mg/kg)" and "result 2" do."""
    return re.fullmatch(rf"(?:{_RESULT})\d*(?: .*)?", words_of(name)) is not None


def says_uncertainty(name: Hashable) -> bool:
    """As "U", "sd" and "expanded uncertainty" do. N, K, S and Se are elements."""
    return name not in ("N", "K", "S", "Se") and re.fullmatch(_UNCERTAINTY, words_of(name)) is not None


def says_material(name: Hashable) -> bool:
    """As "material" and "sample id" do, among the results of several laboratories."""
    return re.fullmatch(f"(?:test )?(?:{_MATERIAL}){_SUFFIX}", words_of(name)) is not None


def says_replicate(name: Hashable) -> bool:
    """As "rep" and "replicate no" do."""
    return re.fullmatch(f"(?:{_REPLICATE}){_SUFFIX}", words_of(name)) is not None


def says_date(name: Hashable) -> bool:
    return _DATE.fullmatch(words_of(name)) is not None


def says_birth(name: Hashable) -> bool:
    return re.search(r"\b(?:dob|born|geburt\w*|naissance|nacimiento)\b|birth", words_of(name)) is not None


def says_time(name: Hashable) -> bool:
    """As "time", "t (s)" and "day" do. They name measurements too, so the values must decide."""
    return _TIME.fullmatch(words_of(name)) is not None


def says_duration(name: Hashable) -> bool:
    return _DURATION.search(words_of(name)) is not None


def says_moment(name: Hashable) -> bool:
    """As "start time" and "time of day" do."""
    return says_date(name) or _MOMENT.search(words_of(name)) is not None


def says_label(name: Hashable) -> bool:
    """Whether a column of this name could label the rows."""
    is_plain = words_of(name) in ("name", "label", "time", "tube", "vial", "position", "pos")
    return is_plain or any(says(name) for says in (says_id, says_entity, says_counter, says_date))
