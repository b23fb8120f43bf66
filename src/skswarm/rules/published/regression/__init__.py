"""Ant-Miner-Reg's colony, whose rules predict a mean."""
