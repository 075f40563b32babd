goal: Lower the validation loss within the time budget
metric: val_bpb
direction: lower
setup: python3 -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt
verify: .venv/bin/python train.py
profile: >-
  .venv/bin/python -m cProfile -o cpu.prof train.py >/dev/null &&
  .venv/bin/python -c "import pstats; pstats.Stats('cpu.prof').strip_dirs().sort_stats('cumtime').print_stats(r'(train|prepare)\.py|ufunc', 15)"
scope:
  - train.py
context:
  - program.md
iterations: 20
