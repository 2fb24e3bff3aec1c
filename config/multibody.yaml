# The defaults of multibody.launch.py. For a mechanism of your own, copy multibody_linkage.yaml.
/**/multibody:
  ros__parameters:
    publish_rate: 50.0
    # Gives RViz a TF tree, so that it does not warn of a missing fixed frame.
    enable_tf: true
