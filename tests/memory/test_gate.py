from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory import gate
from memory.customers.consent import Consent
from memory.disclosure import Disclosure
from memory.evidence import Evidence, Kind
from memory.gate_policy import RecallPolicy
from memory.recall.pack import Pack
from memory.recall.search import Item

NOW = datetime(2030, 1, 7, tzinfo=UTC)
PACKS = {who: Pack(who, "1", f"Name {who}", consent=Consent(True, "Yes", "api", NOW)) for who in "ab"}
STRONG = {Kind.AUTHENTICATED_SESSION, Kind.VERIFIED_CALLBACK, Kind.ONE_TIME_CODE, Kind.CONSENTED_LINK}

pieces = st.builds(
    Evidence,
    st.sampled_from(Kind),
    st.sampled_from("ab"),
    st.sampled_from([None, NOW, NOW + timedelta(seconds=1)]),
    st.sampled_from([None, None, "landline", "shared", "outranked"]),
)


def decide(*evidence, policy=None, packs=PACKS, named="ab", **others):
    return gate.decide(policy or RecallPolicy(), evidence, packs, NOW, named=named, **others)


@pytest.mark.parametrize(
    ("kind", "weight"), list(zip(Kind, (0.95, 0.8, 0.8, 0.8, 0.7, 0.7, 0.65, 0.6, 0.55, 0.5, 0.45), strict=True))
)
def test_each_kind_has_its_weight(kind, weight):
    decision = decide(Evidence(kind, "a"))
    assert decision.scores == {"a": weight}
    assert (decision.customer_id == "a") == (kind in STRONG)


def test_weak_evidence_is_never_summed():
    weak = [Evidence(kind, "a") for kind in set(Kind) - STRONG - {Kind.EMAILED_CODE, Kind.CALLER_ID_AND_BIRTH_DATE}]
    assert decide(*weak, *weak) == gate.Decision("below_threshold", {"a": 0.65})


def test_an_emailed_code_opens_only_with_the_same_customers_postcode():
    code = Evidence(Kind.EMAILED_CODE, "a")
    assert decide(code, Evidence(Kind.NAME_AND_POSTCODE, "a")).scores == {"a": 0.8}
    assert decide(code, Evidence(Kind.NAME_AND_POSTCODE, "b")).customer_id is None


@pytest.mark.parametrize("kind", [Kind.ONE_TIME_CODE, Kind.VERIFIED_CALLBACK, Kind.EMAILED_CODE])
def test_holding_a_phone_or_mailbox_is_nothing_without_the_name(kind):
    assert decide(Evidence(kind, "a"), named="b").scores == {"a": 0}


def test_strong_evidence_for_two_shuts_the_gate_even_one_after_the_other():
    first, second = (Evidence(Kind.AUTHENTICATED_SESSION, who) for who in "ab")
    assert decide(first, second).reason == decide(second, opened_for="a").reason == "conflict"


def test_a_tenant_sets_its_own_weights_and_threshold():
    caller = Evidence(Kind.CALLER_ID_MATCH, "a")
    assert decide(caller, policy=RecallPolicy(threshold=0.5)).customer_id == "a"
    assert decide(caller, policy=RecallPolicy(weights={"caller_id_match": 0.9})).customer_id == "a"


@pytest.mark.parametrize(
    ("granted", "rule", "remembered"),
    [(None, "required", False), (None, "not_required", True), (False, "not_required", False), (True, "required", True)],
)
def test_a_refusal_stands_even_where_consent_is_not_required(granted, rule, remembered):
    pack = Pack("a", consent=None if granted is None else Consent(granted, "", "api", NOW))
    decision = decide(Evidence(Kind.AUTHENTICATED_SESSION, "a"), policy=RecallPolicy(consent=rule), packs={"a": pack})
    assert (decision.customer_id, decision.may_remember) == ("a", remembered)


def test_one_more_thing_lifts_the_cap_from_a_code_and_not_from_a_caller_id():
    code, caller = (Evidence(kind, "a", doubt="shared") for kind in (Kind.ONE_TIME_CODE, Kind.ATTESTED_CALLER_ID))
    assert decide(code, corroborated="b").scores == decide(caller, corroborated="a").scores == {"a": 0.55}
    assert decide(code, corroborated="a").scores == decide(code, Evidence(Kind.EMAILED_CODE, "a")).scores == {"a": 0.8}


def test_a_login_outranks_the_device_and_nothing_counts_for_someone_who_denies_it():
    link, login = Evidence(Kind.CONSENTED_LINK, "a"), Evidence(Kind.AUTHENTICATED_SESSION, "b")
    assert decide(link, login).scores == decide(link, login, disowned="a").scores == {"b": 0.95}
    assert decide(link, disowned="a").customer_id is None


def test_a_small_job_takes_the_name_of_one_customer_and_no_obstacle():
    both = [Evidence(Kind.CALLER_ID_MATCH, who) for who in "ab"]
    assert [gate.may_do_job(decide(*both), named, 0.5) for named in ("", "a", "ab")] == [None, "a", None]
    assert (
        gate.may_do_job(decide(*both), "a", 0.7) is gate.may_do_job(decide(*both, obstacle="erased"), "a", 0.5) is None
    )


def test_a_small_job_sees_only_the_kinds_that_it_names():
    assert [gate.may_see_kind(kind, ["Visit"]) for kind in ("visit", "quote")] == [True, False]


def test_the_verifying_question_needs_one_customer_and_more_than_a_name_and_postcode():
    def asks_about(*evidence):
        return gate.may_ask_about(decide(*evidence), evidence, NOW)

    ringing = Evidence(Kind.CALLER_ID_MATCH, "a")
    assert asks_about(ringing) == "a"
    assert asks_about(Evidence(Kind.NAME_AND_POSTCODE, "a")) is None
    assert asks_about(ringing, Evidence(Kind.CALLER_ID_MATCH, "b")) is None


def test_a_reference_needs_some_evidence_and_no_obstacle():
    ringing = Evidence(Kind.CALLER_ID_MATCH, "a")
    decisions = (decide(ringing), decide(), decide(ringing, obstacle="store_down"))
    assert [list(gate.may_open_by_reference(each)) for each in decisions] == [["a"], [], []]


def test_without_consent_the_name_is_disclosed_and_no_memory():
    packs = {"a": Pack("a", "1", "Name a", items=(Item("e", "episode", "The roof leaks.", NOW, "phone", ()),))}
    decision = decide(Evidence(Kind.AUTHENTICATED_SESSION, "a"), packs=packs)
    assert gate.disclose(decision, packs, (), NOW, 100) == Disclosure("a", "Name a")


def test_only_a_texted_or_emailed_code_is_a_code():
    assert {kind for kind in Kind if Evidence(kind, "a").is_a_code} == {Kind.ONE_TIME_CODE, Kind.EMAILED_CODE}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(pieces, max_size=6), st.sets(st.sampled_from("ab")), st.sampled_from([None, "store_down", "erased"]))
def test_nothing_is_disclosed_without_live_undoubted_strong_evidence(evidence, named, obstacle):
    decision = decide(*evidence, named=named, obstacle=obstacle)
    shown = gate.disclose(decision, PACKS, (), NOW, 100)
    assert decide(*reversed(evidence), named=named, obstacle=obstacle) == decision
    if decision.customer_id is None:
        assert shown == Disclosure()
        return
    live = [each for each in evidence if each.customer_id == decision.customer_id and each.expires_at != NOW]
    assert {each.kind for each in live if not each.doubt} & {*STRONG, Kind.EMAILED_CODE}
    assert obstacle is None
    assert shown.name == f"Name {decision.customer_id}"
