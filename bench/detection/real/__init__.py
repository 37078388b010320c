"""The verdict on real runs of CmdStan and of Gibbs samplers, whose answers are known."""
