import numpy as np
import pytest
import torch

import higan
from higan.lab.checkpoint import grow_from
from higan.lab.export import exported_weights
from higan.lab.networks import Baluja, ColourNet, Duan, Higan, HiNet, Keyed, SRNet, XuNet
from higan.lab.networks.base import from_pixels, to_pixels
from higan.lab.objectives import HidingObjective
from higan.lab.recipe import HidingRecipe
from higan.lab.trainer import start_engine
from higan.methods import paper
from higan.models import load_model
from higan.pictures.metrics import psnr


def parameters(network):
    return sum(parameter.numel() for parameter in network.parameters())


def batch(photo, name, side=32):
    return from_pixels(torch.from_numpy(photo(name, side, side))[None])


def shipped(name, network):
    model = load_model(name, network.kind)
    network.load_state_dict(exported_weights(model), strict=False)
    return model, network.eval()


def test_higan_has_the_layers_of_table_1():
    def layers(network):
        convs = (m for m in network.modules() if isinstance(m, torch.nn.Conv2d | torch.nn.ConvTranspose2d))
        return [(conv.in_channels, conv.out_channels, conv.kernel_size[0]) for conv in convs]

    higan = Higan()
    down, up = [(6, 64, 7), (64, 128, 3), (128, 256, 3)], [(256, 128, 3), (128, 64, 3), (64, 3, 7)]
    assert layers(higan.encoder) == down + [(256, 256, 3)] * 18 + up
    assert layers(higan.decoder) == [(3, 64, 3), *down[1:], *up[:2], (64, 3, 3)]
    assert layers(XuNet()) == [(1, 8, 5), (8, 16, 5), (16, 32, 3), (32, 64, 3), (64, 128, 3)]
    assert (parameters(higan.encoder), parameters(higan.decoder)) == (11_392_835, 742_019)


@pytest.mark.parametrize(
    ("hider", "count"),
    [(Baluja, 488_661), (Duan, 42_574_086), (Keyed, 316_985), (Higan, 12_134_854), (HiNet, 4_050_240)],
)
def test_hiders_keep_the_shape_and_give_8_bit_stegos(photo, hider, count):
    network, side = hider().eval(), max(32, hider.multiple)
    with torch.no_grad():
        stego, revealed = network(batch(photo, "coffee", side), batch(photo, "chelsea", side))
    assert stego.shape == revealed.shape == (1, 3, side, side)
    assert torch.allclose(stego * 255, (stego * 255).round(), atol=1e-3)
    assert parameters(network) == count


@pytest.mark.parametrize(("detector", "count"), [(XuNet, 100_793), (SRNet, 4_777_601), (ColourNet, 42_993)])
def test_detectors_give_one_logit_a_picture(detector, count):
    assert detector()(torch.rand(3, 3, 48, 40)).shape == (3,)
    assert parameters(detector()) == count


def test_a_hinet_block_runs_backwards_exactly():
    block, halves = HiNet(blocks=1).blocks[0], torch.randn(2, 1, 12, 8, 8)
    for parameter in block.parameters():
        torch.nn.init.normal_(parameter, std=0.05)
    mixed = block(*halves)
    assert not torch.allclose(torch.stack(mixed), halves, atol=0.1)
    torch.testing.assert_close(torch.stack(block(*mixed, backwards=True)), halves, atol=1e-4, rtol=0)


def test_the_discriminators_gradient_reaches_the_encoder(photo):
    network = Higan(blocks=1, decoder_width=4)
    XuNet()(network(batch(photo, "coffee", 64), batch(photo, "chelsea", 64))[0]).sum().backward()
    assert network.encoder.down[0][0].weight.grad.abs().sum() > 0


def test_the_adversarial_term_alone_changes_the_keyed_stego(photo):
    cover, secret = batch(photo, "coffee", 64), batch(photo, "chelsea", 64)

    def stego_after(steps, gamma):
        torch.manual_seed(0)
        network = Keyed()
        objective = HidingObjective(
            network, HidingRecipe(alpha=0, beta=0, gamma=gamma, lr=0.02), start_engine()
        )
        for number in range(steps):
            objective.step(cover, secret, number, 1)
        torch.manual_seed(1)
        return network.eval()(cover, secret)[0]

    untrained, trained = stego_after(0, gamma=0), stego_after(5, gamma=1)
    assert torch.equal(stego_after(5, gamma=0), untrained)
    assert (trained != untrained).float().mean() > 0.01
    assert torch.equal((trained * 255).round() % 4, (untrained * 255).round() % 4)


def test_growing_a_warm_up_keeps_what_it_learned(photo):
    small, whole = Higan(blocks=0, decoder_width=16, modulator=True).eval(), Higan().eval()
    grow_from(whole, small.state_dict())
    cover, secret = batch(photo, "coffee", 64), batch(photo, "chelsea", 64)
    with torch.no_grad():
        stego = small.encode(cover, secret)
        assert torch.allclose(whole.encode(cover, secret), stego, atol=1e-4)
        assert torch.allclose(whole.decode(stego), small.decode(stego), atol=1e-4)
        assert psnr(photo("chelsea", 64, 64), to_pixels(whole.decode(stego))[0].numpy()) > 20


@torch.no_grad()
def test_the_keyed_onnx_files_match_pytorch(photo):
    model, network = shipped("keyed", Keyed())
    pixels = torch.from_numpy(photo("astronaut", 72, 56))[None]
    draft = torch.randint(-2, 3, pixels.shape, dtype=torch.int8, generator=torch.Generator().manual_seed(0))
    inputs = {
        "analysis": {"secret": pixels},
        "synthesis": {"latent": network.codec.analyse(from_pixels(pixels)), "error": torch.ones(192)},
        "writer": {"cover": pixels, "draft": draft},
    }
    for name, graph in network.graphs().items():
        found = model.graphs[name](**{key: value.numpy() for key, value in inputs[name].items()})
        assert np.abs(found - graph.function(**inputs[name]).float().numpy()).mean() < 0.002, name


@torch.no_grad()
def test_the_papers_onnx_files_match_pytorch_across_tiles(photo, monkeypatch):
    _, network = shipped("paper", Higan())
    monkeypatch.setattr(paper, "ENCODER_TILE", 128)
    monkeypatch.setattr(paper, "DECODER_TILE", 128)
    cover, secret = photo("coffee", 256, 32), photo("chelsea", 256, 32)
    stego = higan.hide(cover, secret, model="paper").stego
    expected = network.graphs()["encoder"].function(*(torch.from_numpy(p)[None] for p in (cover, secret)))
    assert psnr(stego.pixels, expected[0].numpy()) > 70
    expected = network.graphs()["decoder"].function(torch.from_numpy(stego.pixels)[None])
    assert psnr(np.array(higan.reveal(stego, model="paper").image), expected[0].numpy()) > 70


@torch.no_grad()
def test_each_residual_block_of_the_shipped_model_does_work(photo):
    _, network = shipped("paper", Higan())
    pair = batch(photo, "coffee", 64), batch(photo, "chelsea", 64)
    whole = network.encode(*pair)
    for place, block in enumerate(list(network.encoder.blocks)):
        network.encoder.blocks[place] = torch.nn.Identity()
        assert (network.encode(*pair) - whole).std() * 255 > 0.08, place
        network.encoder.blocks[place] = block


def test_only_the_per_channel_xunet_sees_a_change_in_chroma():
    cover = torch.rand(1, 3, 32, 32)
    stego = cover + torch.randn(32, 32) * torch.tensor([0.02, -0.02, 0])[:, None, None]
    assert torch.allclose(XuNet().kv(cover), XuNet().kv(stego), atol=0.01)
    assert (XuNet(per_channel=True).kv(cover) - XuNet(per_channel=True).kv(stego)).std() > 1
