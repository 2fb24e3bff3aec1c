import pytest

from mobile_dynamics.errors import InputError
from mobile_dynamics.pipelines.parameter_file import read_parameter_file


@pytest.fixture
def read(tmp_path):
    def read(text, namespace=None):
        (tmp_path / "params.yaml").write_text(text)
        return read_parameter_file(tmp_path / "params.yaml", namespace)

    return read


@pytest.mark.parametrize(
    ("key", "namespace"),
    [
        ("dynamics: %s", "/"),
        ("/dynamics: %s", "/"),
        ("/**/dynamics: %s", "/"),
        ("/rover/dynamics: %s", "/rover"),
        ("rover: {dynamics: %s}", "/rover"),
        ("/**: {dynamics: %s}", "/"),
    ],
)
def test_every_way_that_ros_names_a_node(read, key, namespace):
    file = read(key % "{ros__parameters: {publish_rate: 5}}")
    assert (file.namespace, file.sections) == (namespace, {"dynamics": {"publish_rate": 5}})


def test_a_block_for_all_nodes_gives_each_its_own_keys_and_later_keys_win(read):
    file = read(
        "/**: {ros__parameters: {publish_rate: 5, wheelbase: 2, base_frame_id: body}}\n"
        "/**/dynamics: {ros__parameters: {publish_rate: 7}}\n"
        "/controller: {ros__parameters: {gain: 3}}\n"
    )
    assert file.sections == {"dynamics": {"publish_rate": 7, "base_frame_id": "body"}}


def test_one_of_two_robots_must_be_chosen(read):
    text = "".join(f"/{n}/dynamics: {{ros__parameters: {{imu_topic: {n}}}}}\n" for n in "ab")
    with pytest.raises(InputError, match="--namespace"):
        read(text)
    assert read(text, "b").sections == {"dynamics": {"imu_topic": "b"}}


def test_a_misspelt_node_and_a_list_that_ros_refuses_are_named(read):
    file = read(
        "/**/dynamics: {ros__parameters: {imu_mount: [0, 0, 0.5, 0, 0, 0]}}\n"
        "/**/impacts: {ros__parameters: {object_mass: 1}}\n"
    )
    assert "did you mean 'impact'" in file.warnings[0] and "1.0" in file.warnings[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# dynamics:", "all commented out"),
        ("[dynamics]", "expected node names"),
        ("dynamics: {imu_topic: imu}", "ros__parameters"),
        ("dynamics: {ros_parameters: {imu_topic: imu}}", "two underscores"),
        ("dynamics: {ros__parameters: [imu]}", "name: value"),
        ("ekf: {ros__parameters: {frequency: 30}}", "names none of the nodes"),
    ],
)
def test_a_file_that_ros_would_not_apply_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
