"""The steps that phases share: analyse, check citations, prove, group, vote, write."""
