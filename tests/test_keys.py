from higan.envelope.keys import Credential


def test_keys_derived_ahead_are_handed_out_once():
    credential = Credential("open sesame")
    credential.derive_ahead()
    first, second = credential.fresh_keys(), credential.fresh_keys()
    assert first.salt != second.salt
    assert first == Credential("open sesame").keys(first.salt)
