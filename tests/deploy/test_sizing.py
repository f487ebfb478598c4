import json

from crowdpulse.evaluation.bench.sizing import CameraCost, Sizing, measure_sizing


def test_every_format_and_service_is_measured(tmp_path):
    sizing = measure_sizing(tmp_path, ["place"], heights=[360], live_seconds=1)
    figures = json.loads(json.dumps(sizing.to_json()))
    assert list(figures["decoding"]) == ["360p H.264", "360p H.265"]
    assert list(figures["services"]) == ["motion", "features", "place", "gateway", "client"]
    for cost in (*sizing.decoding.values(), *sizing.services.values()):
        assert cost.millicores > 0
        assert cost.process_mb > cost.camera_mb >= 0


def test_a_site_costs_its_decoding_and_every_service_for_each_camera():
    sizing = Sizing(
        {"720p H.264": CameraCost(40, 6, 100)},
        {"motion": CameraCost(25, 1, 100), "place": CameraCost(5, 0, 100)},
        0,
    )
    row = [line for line in sizing.markdown().splitlines() if "720p" in line][-1]
    assert [cell.strip() for cell in row.split("|")[2:-1]] == ["0.7", "7.0", "70.0"]
