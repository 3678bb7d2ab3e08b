import pytest

from support.audit_tables import PLANTS, ROLES, clean_table, planted_table


def test_at_most_2_of_200_clean_tables_get_a_hazard_and_honest_piles_are_not_clipping(audit):
    found = [audit(clean_table(seed), **ROLES).values() for seed in range(200)]
    assert sum(any(each["severity"] == "hazard" for each in table) for table in found) <= 2
    assert sum(any(each["check"] == "clipping" for each in table) for table in found) <= 2


@pytest.mark.parametrize("kind", PLANTS)
def test_a_planted_hazard_is_found_19_times_in_20(audit, kind):
    check, column, _ = PLANTS[kind]
    grave = (
        {"hazard"} if check in ("leakage", "threshold_rule", "duplicates", "splits") and kind != "near" else {"warning"}
    )

    def found(seed):
        findings = audit(planted_table(kind, seed), **ROLES, checks=check).values()
        return any(column in (None, each["column"]) and each["severity"] in grave for each in findings)

    assert sum(map(found, range(20))) >= 19
