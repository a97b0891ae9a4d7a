%YAML:1.0
---
width: 640.0
height: 360.0
f: 800.0
roll: 0.0
pitch: -2.827
yaw: 0.0
camera_matrix: !!opencv-matrix
  rows: 3
  cols: 3
  dt: d
  data: [800.0, 0.0, 319.5, 0.0, 800.0, 179.5, 0.0, 0.0, 1.0]
distortion_coefficients: [0.0, 0.0, 0.0, 0.0, 0.0]
tvec: !!opencv-matrix
  rows: 3
  cols: 1
  dt: d
  data: [0.0, -3000.0, 0.0]
