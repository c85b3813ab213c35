"""The steps that phases share: prepare, analyse, converge, write, finalize."""
