"""The offline host, with the real pipelines on bags made here."""

from dataclasses import replace
from itertools import islice

import pytest
from support.replaying import replay, write_bag

from mobile_dynamics.bags import Bag, BagWriter, Replay
from mobile_dynamics.errors import BagError, ParameterError
from mobile_dynamics.pipelines.parameter_file import ParameterFile, read_parameter_file
from mobile_dynamics.pipelines.samples import (
    IDENTITY,
    SECOND,
    ZERO,
    Imu,
    Joints,
    Odometry,
    Text,
    Transform,
    Transforms,
    Twist,
)

IMU, ODOMETRY = "sensor_msgs/msg/Imu", "nav_msgs/msg/Odometry"
TWIST, TEXT = "geometry_msgs/msg/Twist", "std_msgs/msg/String"
START = 100 * SECOND
UNICYCLE = {"kinematics": {"model": "unicycle"}}
URDF = """<robot name="r"><link name="base_link"/><link name="tip"/>
<joint name="j" type="continuous"><parent link="base_link"/><child link="tip"/></joint></robot>"""


def stamps(seconds, rate=50):
    return range(START, START + seconds * SECOND + 1, SECOND // rate)


def imu(seconds, frame="base_link"):
    return IMU, [Imu(stamp, frame, ZERO, (0, 0, 9.81)) for stamp in stamps(seconds)]


def odometry(seconds, speed):
    pose = "odom", "base_link", ZERO, IDENTITY
    return ODOMETRY, [Odometry(stamp, *pose, (speed, 0, 0), ZERO) for stamp in stamps(seconds)]


def commands(times):
    return TWIST, [(time, Twist(0, "", (1, 0, 0), ZERO)) for time in times]


def chatter(*times):
    return TEXT, [(time, Text(0, "", "")) for time in times]


@pytest.fixture
def bag(tmp_path):
    return lambda topics: write_bag(tmp_path / "bag", topics)


def test_an_optional_input_at_its_default_may_be_absent(bag):
    run = replay(bag({"/imu": imu(5)}), {"dynamics": {}})
    assert run.pipelines["dynamics"].topics == {"imu": "imu"}
    assert not any("silent" in key for key in run.pipelines["dynamics"].health.notices)
    assert len(run.outputs["/dynamics/odom"]) > 200


def test_an_optional_input_of_another_type_is_named(bag):
    run = replay(bag({"/imu": imu(1), "/odom": chatter(START)}), {"dynamics": {}})
    assert "/odom is a std_msgs/msg/String" in run.warnings[0]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "imu_topic of dynamics: /imu is not in .*; topics of type Imu: /imu/data$"),
        ({"imu_topic": "/wheels"}, "/wheels is a nav_msgs/msg/Odometry; .* Imu: /imu/data$"),
        ({"imu_topic": "/idle"}, "/idle has no messages; .* Imu: /imu/data$"),
        ({"imu_topic": "imu/data", "odom_topic": "odom"}, "/odom is not in .* Odometry: /wheels$"),
        ({"imu_topic": ""}, "joint_states_topic .* JointState: none$"),
    ],
)
def test_a_named_or_required_topic_must_be_there(bag, values, message):
    path = bag({"/imu/data": imu(1), "/wheels": odometry(1, 0), "/idle": (IMU, [])})
    with pytest.raises(BagError, match=message):
        replay(path, {"dynamics": values})


def test_an_empty_bag_is_refused(data):
    with pytest.raises(BagError, match="is empty"):
        replay(data / "bag_formats/empty_bag", UNICYCLE)


def test_a_wrong_parameter_names_its_pipeline(bag):
    with pytest.raises(ParameterError, match="^kinematics: wheel_radius is 0"):
        replay(bag({"/cmd_vel": commands([START])}), {"kinematics": {"wheel_radius": 0}})


def test_topics_are_resolved_in_the_namespace(bag):
    path = bag({"/left/imu": imu(1), "/right/imu": imu(2)})
    run = Replay(Bag(path), ParameterFile("/right", {"dynamics": {}}))
    assert run.sources == {"dynamics": {"imu": "/right/imu"}}
    assert {"/right/imu", "/right/dynamics/odom", "/tf"} <= {record.topic for record in run.run()}


def test_an_output_feeds_the_next_pipeline_in_place_of_its_recording(bag):
    recorded = {"/kinematics/odom": odometry(4, -5.0)}
    path = bag({"/imu": imu(4), "/cmd_vel": commands(stamps(4)), **recorded})
    params = {**UNICYCLE, "dynamics": {"odom_topic": "kinematics/odom"}}
    run = replay(path, params, extra_topics=recorded)
    assert run.outputs["/dynamics/odom"][-1].linear[0] == pytest.approx(1.0, abs=0.05)
    assert run.inputs["/kinematics/odom"][-1].linear[0] == -5.0


def test_an_output_of_the_wrong_type_is_refused(bag):
    path = bag({"/imu": imu(1), "/cmd_vel": commands(stamps(1))})
    with pytest.raises(BagError, match="/kinematics/path is a nav_msgs/msg/Path, not a"):
        replay(path, {**UNICYCLE, "dynamics": {"odom_topic": "kinematics/path"}})


def test_a_pipelines_corrections_stay_its_own(bag):
    values = {"imu_time_offset": 0.5, "imu_frame_override": "base_link"}
    run = replay(bag({"/imu": imu(1, "wrong")}), {"dynamics": values})
    assert (run.inputs["/imu"][0].stamp, run.inputs["/imu"][0].frame) == (START, "wrong")
    assert run.outputs["/dynamics/odom"][-1].stamp == START + 3 * SECOND // 2


def test_an_undecodable_message_is_counted_and_changes_nothing(tmp_path):
    _, good = imu(1)
    clean = replay(write_bag(tmp_path / "a", {"/imu": (IMU, good)}), {"dynamics": {}})
    path = write_bag(tmp_path / "b", {"/imu": (IMU, [*good, (START + 5, b"\0\1\0\0junk")])})
    run = replay(path, {"dynamics": {}})
    assert run.pipelines["dynamics"].health.inputs["imu"].dropped == {"unreadable": 1}
    assert repr(run.outputs) == repr(clean.outputs)


def test_time_passes_to_the_end_of_the_bag(bag):
    path = bag({"/cmd_vel": commands([START]), "/other": chatter(START + 4 * SECOND)})
    poses = replay(path, UNICYCLE).outputs["/kinematics/odom"]
    assert len(poses) == pytest.approx(200, abs=3)
    assert poses[-1].position[0] == pytest.approx(0.5)


@pytest.mark.parametrize("timeout", [0.0, 0.5])
def test_a_leap_of_the_clock_is_not_driven_through(bag, timeout):
    times = [*stamps(1), *(time + 10**8 * SECOND for time in stamps(1))]
    overrides = {"kinematics": {"cmd_vel_timeout": timeout}}
    run = replay(bag({"/cmd_vel": commands(times)}), UNICYCLE, overrides=overrides)
    poses = run.outputs["/kinematics/odom"]
    assert len(poses) < 110 and poses[-1].position[0] == pytest.approx(2.0, abs=0.05)


def test_a_command_times_out_in_a_long_silence(bag):
    overrides = {"kinematics": {"publish_rate": 1.0}}
    topics = {"/cmd_vel": commands([START, START + 400 * SECOND])}
    poses = replay(bag(topics), UNICYCLE, overrides=overrides).outputs["/kinematics/odom"]
    assert poses[200].position[0] == pytest.approx(0.5)


def test_a_late_start_still_has_the_urdf_and_the_mounts(bag):
    mount = Transform("base_link", "imu_link", ZERO, IDENTITY)
    joints = [Joints(stamp, "", ("j",), (0.0,), (0.0,)) for stamp in stamps(12)]
    topics = {
        "/imu": imu(12, "imu_link"),
        "/joint_states": ("sensor_msgs/msg/JointState", joints),
        "/model": (TEXT, [(START, Text(0, "", URDF))]),
        "/tf_static": ("tf2_msgs/msg/TFMessage", [Transforms(START, "", [mount])]),
    }
    pytest.importorskip("pinocchio")
    values = {"tool_frame_id": "tip", "robot_description_topic": "model"}
    poses = replay(bag(topics), {"dynamics": values}, start=10, end=11).outputs
    first, *_, last = (pose.stamp - START for pose in poses["/dynamics/tool_odom"])
    assert 10 * SECOND <= first < 10.5 * SECOND and last == 11 * SECOND


def test_a_urdf_is_found_beside_the_parameters_or_given(bag, tmp_path, monkeypatch):
    pytest.importorskip("pinocchio")
    joints = [Joints(stamp, "", ("j",), (0.0,), (0.0,)) for stamp in stamps(1)]
    path = bag({"/joint_states": ("sensor_msgs/msg/JointState", joints)})
    (tmp_path / "config").mkdir()
    params = tmp_path / "config/params.yaml"
    head = "/**/dynamics:\n  ros__parameters:\n    imu_topic: ''\n    tool_frame_id: tip\n"
    monkeypatch.chdir(tmp_path)

    params.write_text(head)
    with pytest.raises(BagError, match="needs a URDF from --urdf"):
        replay(path, params)
    (tmp_path / "here.urdf").write_text(URDF)
    (tmp_path / "config/beside.urdf").write_text(URDF)
    for name, given in (("beside.urdf", None), ("here.urdf", None), ("absent.urdf", "here.urdf")):
        params.write_text(f"{head}    urdf_file: {name}\n")
        assert replay(path, params, given).outputs["/dynamics/tool_odom"]


def test_progress_rises_to_one_and_records_keep_their_order(bag):
    fractions = []
    path = bag({"/cmd_vel": commands(stamps(5, rate=1000))})
    run = Replay(Bag(path), ParameterFile("/", UNICYCLE))
    times = [record.time for record in run.run(fractions.append)]
    assert times == sorted(times)
    assert fractions == sorted(fractions) and len(fractions) > 3 and fractions[-1] == 1
    with pytest.raises(BagError, match="only once"):
        next(run.run())


def test_two_replays_write_the_same_bytes(data, tmp_path):
    pytest.importorskip("pinocchio")
    folder = data / "strike/wheeled"

    def written(name):
        parameters = read_parameter_file(folder / "params.yaml")
        run = Replay(Bag(folder / "bag"), parameters, folder / "robot.urdf", end=7)
        with BagWriter(tmp_path / name / "bag") as writer:
            for topic, output in run.outputs.items():
                writer.add_topic(topic, output.type, output.latched)
            for record in run.run():
                if record.is_output:
                    writer.write(*record[:3])
        return {file.name: file.read_bytes() for file in writer.path.iterdir()}

    assert written("first") == written("second")
    assert Bag(tmp_path / "first/bag").topics["/impact/object_twist"].count >= 1


def test_a_cut_recording_replays_as_far_as_it_goes(data, tmp_path):
    content = (data / "f1tenth/laps/laps.mcap").read_bytes()
    (tmp_path / "cut.mcap").write_bytes(content[: len(content) * 7 // 10])
    parameters = read_parameter_file(data / "f1tenth/params.yaml")
    parameters = replace(parameters, sections={"dynamics": parameters.sections["dynamics"]})
    run = Replay(Bag(tmp_path / "cut.mcap"), parameters)
    assert 1200 < sum(record.topic == "/dynamics/odom" for record in run.run()) < 1900
    assert "cut short" in run.warnings[0]


@pytest.mark.parametrize("extra", [(), ("/tf",)])
@pytest.mark.parametrize("frame", ["base_link", "head"])
def test_tf_is_decoded_and_passed_on_only_for_those_who_need_it(tmp_path, frame, extra):
    link = Transform("base_link", "head", ZERO, IDENTITY)
    moving = "tf2_msgs/msg/TFMessage", [Transforms(stamp, "", [link]) for stamp in stamps(1)]
    bag = write_bag(tmp_path / "bag", {"/imu": imu(1, frame), "/tf": moving})
    run = replay(bag, {"dynamics": {}}, extra_topics=extra)
    is_needed = frame == "head"
    assert bool(run.inputs["/tf"]) == (is_needed or bool(extra))
    assert bool(run.pipelines["dynamics"].health.inputs["tf"].received) == is_needed
    assert run.outputs["/dynamics/odom"]


def test_reading_ahead_changes_no_record(bag):
    path = bag({"/imu": imu(3), "/odom": odometry(3, 1.0), "/cmd_vel": commands(stamps(1))})
    sections = {"dynamics": {}, "kinematics": {"model": "unicycle"}}

    def records(read_ahead):
        run = Replay(Bag(path), ParameterFile("/", sections))
        return [repr(record) for record in run.run(read_ahead=read_ahead)]

    assert records(0) == records(7) == records(10_000)
    assert len(records(0)) > 1000


def test_the_outputs_of_a_long_silence_are_not_made_all_at_once(bag):
    path = bag({"/cmd_vel": commands([START, START + 3000 * SECOND])})
    run = Replay(Bag(path), ParameterFile("/", UNICYCLE))
    assert len(list(islice(run.run(read_ahead=100), 500))) == 500
    assert run.pipelines["kinematics"].health.now < START + 10 * SECOND
