# A linkage driven by a constant torque. The names are those of the four-bar example; put in yours:
#   ros2 launch mobile_dynamics multibody.launch.py urdf_file:=mine.urdf params_file:=mine.yaml
/**/multibody:
  ros__parameters:
    # Two frames for each loop. weld_loops also joins their axes.
    point_loops: [coupler_tip, rocker_tip]
    method: partition
    # The joints of a loop that are not named follow.
    initial_positions: [crank=-1.5]
    initial_velocities: [crank=0.0]
    efforts: [crank=1.2]
    restart_after: 3.0
    enable_tf: true
