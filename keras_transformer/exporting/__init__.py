"""Models on disk: SavedModels, CTranslate2 exports and run folders. Start with loading.py.

This file imports nothing, because the server and the CTranslate2 engine run without TensorFlow.
"""
