"""Gives envelopes a fresh digest and HMAC, by the reference's canonical form.

Usage: sign_again.py VERIFY_PROOF_PY KEY_FILE ENVELOPE...
"""

import hmac
import json
import runpy
import sys
from pathlib import Path

reference = runpy.run_path(sys.argv[1])
key = bytes.fromhex(Path(sys.argv[2]).read_text())

for path in map(Path, sys.argv[3:]):
    envelope = json.loads(path.read_bytes())
    if not isinstance(envelope, dict):
        continue
    envelope.pop("signature", None)
    envelope.pop("proof_digest", None)
    try:
        envelope["proof_digest"] = reference["digest"](envelope)
    except reference["SpecError"]:
        continue  # It has no canonical form, and stays as it is.
    tag = hmac.digest(key, reference["canonical"](envelope).encode(), "sha256")
    envelope["signature"] = {
        "key_id": "test",
        "algorithm": "hmac-sha256",
        "value": tag.hex(),
    }
    path.write_text(json.dumps(envelope))
