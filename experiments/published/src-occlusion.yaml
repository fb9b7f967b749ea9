# Wright, Yang, Ganesh, Sastry and Ma 2009: block occlusion. Their occluder is an image, and ours
# is a random texture.
datasets:
  - yaleb: {resize: 84x96}
protocol:
  by-attribute: {train: {subset: [1, 2]}, test: {subset: 3}}
noise:
  - occlusion: {area: [0.1, 0.2, 0.3, 0.4, 0.5]}
methods: [src]
