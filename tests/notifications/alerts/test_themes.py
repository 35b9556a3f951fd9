from scoring.notifications.alerts import incidents
from scoring.notifications.alerts.models import Incident
from tests.factories import add_calls
from tests.insights.themes.calls import planted, release, themes, work


def firing():
    work()
    incidents.check_all()
    return list(Incident.objects.filter(resolved_at=None).values_list("summary", flat=True))


def test_a_new_theme_fires_once_until_it_is_ignored(api, workspace, cohort, add_alert, monkeypatch):
    monkeypatch.setattr(incidents, "CLEAR_SWEEPS", 0)
    add_alert(metric="new_theme", comparator=None, threshold=None)
    release(workspace, "1", 9, "claim", calls=8)
    add_calls(workspace, planted("old fault", "claim"), planted(1, "loop"), planted(2, "loop"))
    assert firing() == []
    add_calls(workspace, planted(3, "loop"))
    assert firing() == firing() == ["A new theme has 3 calls: “The agent repeats itself”."]
    (loop,) = (each for each in themes(api, cohort).values() if each["calls"] == 3)
    assert Incident.objects.get().path.endswith(f"/themes/{loop['id']}/")
    api.patch(f"/qa/themes/{loop['id']}", {"state": "ignored"}, format="json")
    assert firing() == []


def test_a_regressed_theme_fires(workspace, cohort, add_alert):
    release(workspace, "1", 9, "claim")
    release(workspace, "2", 8)
    add_alert(metric="new_theme", comparator=None, threshold=None, window_minutes=2880)
    assert firing() == []
    release(workspace, "3", 1, "claim")
    assert firing() == ["A fixed theme is back: “The agent says it is done after book_visit failed”."]
