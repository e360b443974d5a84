"""Flows as components see them while a job is compiled, and their fusion into the steps of a subjob.

A Frame is one set of rows. Row-wise components add values to it and pass on Flows, each of which picks some of its
values and some of its rows. Whatever changes the set of rows, or needs all of it, starts a child Frame, in which every
name of the parent still holds. At the end each Frame becomes one Statement that computes only what is used.
"""
