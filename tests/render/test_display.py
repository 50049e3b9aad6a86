import plotly.graph_objects as go

from engine.render import display


def test_a_chart_in_a_notebook_keeps_no_card_number_out_of_sight(monkeypatch):
    shown = []
    monkeypatch.setattr(display, "publish_display_data", shown.append)
    display.show(go.Figure(go.Bar(x=[2], customdata=[["location", "4111111111111111"]])))
    forms = [str(form) for form in shown[0].values()]
    assert [("4111111111111111" in form, "411111******1111" in form) for form in forms] == [(False, True)] * 2
