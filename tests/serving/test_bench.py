import json

from crowdpulse.evaluation.bench.services import measure_services


def test_the_benchmark_measures_real_services(footage):
    figures = measure_services(
        footage / "umn" / "lawn1.mp4", ["place"], {1: 0.5, 2: 0.5}, 1, stream_counts=[8], faults=[]
    )
    as_json = json.loads(json.dumps(figures.to_json(), allow_nan=False))
    assert as_json["cpu_ratio"] == figures.served_cpu_ms_per_frame / figures.embedded_cpu_ms_per_frame > 0
    assert as_json["further_camera_mb"] == figures.loads[1].resident_mb - figures.loads[0].resident_mb
    assert as_json["cpu_ms_per_frame_by_streams"]["8"] > 0
    assert [load.cameras for load in (*figures.loads, figures.overload.load)] == [1, 2, 1]
    for load in (*figures.loads, figures.overload.load):
        assert 0 < load.p50_delay_ms <= load.p99_delay_ms
        assert load.cpu_ms_per_tick > 0
    assert all(title in figures.markdown() for title in ("Real time", "Incidents caught", "Lossless streams"))
