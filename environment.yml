# detectron2 is not on PyPI, so it comes from conda-forge, with its own torch:
#     conda env create -f environment.yml && conda activate rarefind && pip install .
# For an NVIDIA GPU on Linux, change cpu* to cuda*.
name: rarefind
channels:
  - conda-forge
dependencies:
  - python=3.12
  - detectron2=*=cpu*
  - torchvision
  - pip
