goal: Lower the validation loss within the time budget
metric: val_bpb
direction: lower
setup: python3 -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt
verify: .venv/bin/python train.py
scope:
  - train.py
context:
  - program.md
iterations: 20
