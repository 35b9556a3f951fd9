"""Which calls a connection takes, from which side, and under which id."""

import re

import pytest
from django.urls import reverse

from cohorts.calls.models import Call
from scoring.intake.connections.models import Arrival, Connection
from scoring.intake.connections.tasks import poll_connections, read_inbox
from scoring.results.deletion import delete_calls
from tests.cohorts.platforms.payloads import GREETING, REQUEST, dograh_call, retell_call
from tests.cohorts.platforms.servers import serve
from tests.database_dump import everything_stored
from tests.factories import add_cohort
from tests.intake.connections.senders import deliver, next_beat, stored_ids
from tests.intake.connections.test_polling import ago


def clients_calls():
    def call(client, number, vip):
        variables = {"client": client, "vip": vip}
        names = {"agent_id": f"agent_{client}", "agent_name": f"{client.title()} Desk"}
        return retell_call(client, ago(minutes=1), to_number=number, retell_llm_dynamic_variables=variables, **names)

    return [call("alder", "+442079460100", True), call("birch", "+12025550100", True), call("cedar", "", False)]


def save(pages, connection, **fields):
    return pages.post(connection.get_absolute_url(), {"name": "Shop", "base_url": connection.base_url, **fields})


@pytest.mark.parametrize(
    ("fields", "taken"),
    [
        ({"only_agents": "agent_alder\r\n birch desk \r\n"}, ["alder", "birch"]),
        ({"only_numbers": "020 7946 0100"}, ["alder"]),
        ({"only_numbers": "+44 (0)20 7946 0100\n(202) 555-0100"}, ["alder", "birch"]),
        ({"only_variables": "client = Birch\nclient=cedar\nvip=true"}, ["birch"]),
        ({"only_agents": "agent_alder", "only_variables": "client=birch"}, []),
    ],
)
def test_calls_that_are_left_out_are_counted_once_and_never_stored(connect, fields, taken):
    with serve("retell", clients_calls()) as server:
        connect("retell", server=server, **fields)
        next_beat()
        next_beat()
    assert (stored_ids(), Connection.objects.get().calls_left_out) == (taken, 3 - len(taken))
    assert "Cedar Desk" not in everything_stored() and not Arrival.objects.exists()


def test_a_delivery_that_is_left_out_never_reaches_the_inbox(connect):
    connection = connect("retell", "webhook", only_agents="agent_alder")
    for event in ("call_ended", "call_analyzed"):
        assert deliver(connection, {"event": event, "call": clients_calls()[1]}).status_code == 200
    assert (Arrival.objects.count(), Connection.objects.get().calls_left_out) == (0, 1)


def test_a_wider_selection_brings_history_when_asked(connect, pages):
    with serve("retell", [retell_call("old", ago(days=2))]) as server:
        connection = connect("retell", server=server, only_agents="another")
        poll_connections()
        assert "is not one whole phone number" in save(pages, connection, only_numbers="0100").text
        save(pages, connection, history_days=7)
        poll_connections()
    assert (stored_ids(), Connection.objects.get().calls_left_out) == (["old"], 0)


def test_swapping_sides_drops_the_bots_prompt_from_calls_that_are_fetched_again(connect, pages):
    with serve("retell", [retell_call("c1", ago(days=2), retell_llm_dynamic_variables={"mood": "rude"})]) as server:
        connection = connect("retell", server=server)
        poll_connections()
        save(pages, connection, swap_sides="on", history_days=7)
        poll_connections()
    call = Call.objects.get().transcript
    assert [(turn.role, turn.text) for turn in call.turns[:2]] == [("caller", GREETING), ("agent", REQUEST)]
    assert (call.instructions, call.tools_recorded, "variables" in call.metadata) == ("", False, False)


def test_another_installations_call_with_the_same_id_waits_for_an_answer(connect, pages, press, workspace):
    first, second = ago(hours=3), ago(minutes=1)
    with serve("dograh", [dograh_call(7, first)]) as one, serve("dograh", [dograh_call(7, second)]) as other:
        connect("dograh", server=one)
        poll_connections()
        connection = connect("dograh", server=other)
        next_beat()
        next_beat()
        assert Call.objects.get().started_at == first
        assert "1 call with an id that is taken" in pages.get(connection.get_absolute_url()).text
        press("keep-both", connection)
        next_beat()
        both = ["7", f"7@{second:%Y%m%dT%H%M%SZ}"]
        assert (stored_ids(), Arrival.objects.count()) == (both, 0)
        delete_calls(workspace=workspace, call_ids=[Call.objects.get(external_id="7").pk])
        next_beat()
    assert stored_ids() == both[1:]


def test_the_same_call_from_two_connections_is_one_call(connect):
    call = retell_call("c1", ago(hours=1))
    with serve("retell", [call]) as server:
        connect("retell", server=server)
        poll_connections()
    deliver(connect("retell", "webhook"), {"event": "call_analyzed", "call": call})
    read_inbox()
    assert (stored_ids(), Arrival.objects.count()) == (["c1"], 0)


def test_agents_are_shown_by_their_latest_name(api, pages, workspace):
    for call_id, age, name in (("new", 1, "Front desk"), ("old", 5, "Draft")):
        api.post("/qa/calls", retell_call(call_id, ago(days=age), agent_name=name), format="json")
    page = pages.get(reverse("calls", args=[workspace.slug])).text
    assert page.count("Front desk") == 3 and "Draft" not in page and 'value="agent_shop"' in page
    cohort = add_cohort(workspace, agents=["agent_shop"])
    for address in (f"/w/clinic/cohorts/{cohort.pk}/calls/", f"/admin/cohorts/cohort/{cohort.pk}/change/"):
        assert "Front desk" in pages.get(address).text


def test_a_call_past_retention_is_refused_by_the_api_and_left_out_by_a_connection(api, connect, workspace):
    workspace.retention_days = 2
    workspace.save()
    old = retell_call("old", ago(days=3))
    reply = api.post("/qa/calls?source=retell", old, format="json")
    assert reply.status_code == 400 and "retention of 2 days" in reply.text
    assert api.post("/qa/calls", [old, retell_call("new", ago(days=1))], format="json").json()["created"] == 1
    deliver(connect("retell", "webhook"), {"event": "call_ended", "call": old})
    read_inbox()
    assert (stored_ids(), Connection.objects.get().calls_left_out) == (["new"], 1)


def test_a_page_opened_earlier_cannot_wipe_the_selection(connect, pages):
    connection = connect("messages")
    stamp = re.search(r'name="opened_on" value="(\w+)"', pages.get(connection.get_absolute_url()).text)[1]
    save(pages, connection, opened_on=stamp, only_agents="alder")
    assert "Someone changed this" in save(pages, connection, opened_on=stamp).text
    assert Connection.objects.get().only_agents == ["alder"]
